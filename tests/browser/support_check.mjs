// Part of `npm run lint`: the app's scripts and styles may use only what the oldest browsers in
// package.json have, by MDN's data. A use with `?.` after it counts as a test for it.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const [ts, mdn] = [require("typescript"), require("@mdn/browser-compat-data")];
const { oldestBrowsers } = require("../../package.json");

const FOLDER = "api/leafwise_api/web/static";
const INCLUDED = ["app/**/*", "lib/**/*", "sw.js"];
// Each of these is used only after a test for it, or does no harm where it is ignored.
const OPTIONAL = new Set([
  "OffscreenCanvas",
  "OffscreenCanvasRenderingContext2D",
  "DecompressionStream",
  "Permissions",
  "resize",
  "CanvasRenderingContext2D.imageSmoothingQuality",
]);
const SYNTAX = [
  [/\(\?<[=!]/, "lookbehind_assertion"],
  [/\(\?[ims-]+:/, "modifier"],
];

const isLater = (one, other) =>
  one.replace("≤", "").localeCompare(other, "en", { numeric: true }) > 0;

function check(place, name, feature) {
  if (!feature?.__compat || OPTIONAL.has(name) || OPTIONAL.has(name.split(".")[0])) return;
  for (const [browser, oldest] of Object.entries(oldestBrowsers)) {
    const has = ({ version_added: added, version_removed: removed, flags, prefix }) =>
      added &&
      added !== "preview" &&
      !isLater(added, oldest) &&
      !(removed && !isLater(removed, oldest)) &&
      !flags &&
      !prefix;
    if ([feature.__compat.support[browser]].flat().some(has)) continue;
    console.error(`${place}: ${browser} ${oldest} has no ${name}`);
    process.exitCode = 1;
  }
}

const filesOf = (suffix) => ts.sys.readDirectory(FOLDER, [suffix], [], INCLUDED);
const { compilerOptions } = require("../../jsconfig.json");
const { options } = ts.convertCompilerOptionsFromJson({ ...compilerOptions, allowJs: true }, ".");
const program = ts.createProgram(filesOf(".js"), options);
const checker = program.getTypeChecker();
const builtIn = (name) =>
  mdn.api[name] ?? mdn.javascript.builtins[name] ?? mdn.javascript.builtins.Intl[name];

const isPlatforms = (node) =>
  checker
    .getSymbolAtLocation(node)
    ?.declarations?.some((each) => program.isSourceFileDefaultLibrary(each.getSourceFile()));

/** The interfaces that a member may be filed under. A static one is under the expression itself. */
function owners(expression) {
  const type = checker.getApparentType(
    checker.getNonNullableType(checker.getTypeAtLocation(expression)),
  );
  const lineage = (each) => [
    each,
    ...((each.target ?? each).getBaseTypes() ?? []).flatMap(lineage),
  ];
  const names = (type.types ?? [type]).flatMap(lineage).map((each) => each.symbol?.name ?? "");
  return [
    expression.getText(),
    ...names.map((name) => name.replace(/^Readonly|Constructor$|^(Array)Iterator$/, "$1")),
  ];
}

function visit(node) {
  const file = node.getSourceFile();
  const place = `${file.fileName}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
  if (ts.isRegularExpressionLiteral(node)) {
    for (const [pattern, name] of SYNTAX)
      if (pattern.test(node.text)) check(place, name, mdn.javascript.regular_expressions[name]);
  } else if (ts.isPropertyAccessExpression(node)) {
    const member = node.name.text;
    if (!node.parent.questionDotToken)
      for (const owner of owners(node.expression))
        check(
          place,
          `${owner}.${member}`,
          builtIn(owner)?.[member] ?? builtIn(owner)?.[`${member}_static`],
        );
  } else if (ts.isIdentifier(node) && node.parent.name !== node && isPlatforms(node)) {
    check(place, node.text, builtIn(node.text) ?? mdn.api.Window[node.text]);
  }
  ts.forEachChild(node, visit);
}

for (const name of filesOf(".js")) ts.forEachChild(program.getSourceFile(name), visit);
for (const name of filesOf(".css")) {
  const text = readFileSync(name, "utf8");
  for (const [, property] of text.matchAll(/^ +([a-z][a-z-]*): /gm))
    if (!text.includes(`-webkit-${property}:`)) check(name, property, mdn.css.properties[property]);
  for (const [, selector] of text.matchAll(/\S:+([a-z-]+)/g))
    check(name, selector, mdn.css.selectors[selector]);
}
