// What the pages' scripts use beyond TypeScript's own description of a browser.

/** The server puts it in front of sw.js. */
declare const SHELL: { version: string; files: string[] };

/** The API reference loads it from Swagger UI's bundle. */
declare function SwaggerUIBundle(options: object): void;

interface WindowEventMap {
  /** lib/api.js sends it, with the key, when the server answers 401. */
  "key-refused": CustomEvent<string>;
}

interface Navigator {
  /** Only Chromium has it. */
  connection?: { saveData: boolean };
  /** Only iOS has it: whether the page was started from the home screen. */
  standalone?: boolean;
}
