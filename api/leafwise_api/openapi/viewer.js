SwaggerUIBundle({
  url: new URL("openapi.json", location.href).href,
  dom_id: "#viewer",
  validatorUrl: null,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
});
