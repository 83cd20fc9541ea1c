"""The OpenAPI document."""

from apiflask import APIFlask


def install(app: APIFlask) -> None:
    app.config["OPENAPI_VERSION"] = "3.1.0"
    app.config["SECURITY_SCHEMES"] = {"key": {"type": "http", "scheme": "bearer"}}
