// Drawing on a photo by finger, mouse or keyboard.
// A mark is `{tool, points}`: its tool is "rect", "leaf" or "background", its points are
// fractions of the photo, and a rectangle's two points are opposite corners.

import { fill, h, svg, uniqueId } from "./dom.js";
import { button, input } from "./forms.js";
import { icon } from "./icons.js";
import { t } from "./language.js";

const tools = () => ({
  rect: ["box", t("Box"), t("Drag a box around the whole leaf.")],
  leaf: ["leaf", t("Leaf"), t("Draw over parts of the leaf that were missed.")],
  background: ["minus", t("Background"), t("Draw over what is not the leaf.")],
});
const LEAST_STEP = 0.008;
const LEAST_SIDE = 0.03;
// These keep a hint within what the API takes.
const MOST_MARKS = 100;
const MOST_POINTS = 100;
const KEY_STEP = 0.025;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const rounded = (value) => Number(value.toFixed(4));
const onPhoto = (point) => point.map((value) => rounded(Math.max(0, Math.min(1, value))));

const rectangle = ([[x1, y1], [x2, y2] = [x1, y1]]) =>
  [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)].map(rounded);

function thinned(points) {
  if (points.length <= MOST_POINTS) return points;
  const step = (points.length - 1) / (MOST_POINTS - 1);
  return Array.from({ length: MOST_POINTS }, (_, at) => points[Math.round(at * step)]);
}

/** The API's hint. Only the last rectangle counts; undoing it brings the one before back. */
export function hintOf(marks) {
  const drawnWith = (tool) => marks.filter((mark) => mark.tool === tool).map((mark) => mark.points);
  const corners = drawnWith("rect").at(-1);
  return {
    rect: corners ? rectangle(corners) : null,
    leaf: drawnWith("leaf"),
    background: drawnWith("background"),
  };
}

/** Lets the user draw on `surface`, an SVG in the photo's pixels. */
function drawingOn(surface, { marks, tool, onChange }) {
  const { width, height } = surface.viewBox.baseVal;
  const layer = svg("g");
  surface.append(layer);
  const states = [marks];
  let stroke = null;
  let pointer = null;
  let cursor = [0.5, 0.5];

  function draw() {
    const { rect, leaf, background } = hintOf([...states.at(-1), ...(stroke ? [stroke] : [])]);
    const at = ([x, y]) => `${x * width} ${y * height}`;
    const line = (style) => (points) =>
      svg(`path.${style}`, { d: `M${[points[0], ...points].map(at).join("L")}` });
    const [x, y, w, h] = rect ?? [];
    const box = rect && [
      [x, y],
      [x + w, y],
      [x + w, y + h],
      [x, y + h],
      [x, y],
    ];
    fill(
      layer,
      box && [line("box-edge")(box), line("box")(box)],
      leaf.map(line("stroke.leaf")),
      background.map(line("stroke.background")),
      svg("circle.cursor", {
        cx: cursor[0] * width,
        cy: cursor[1] * height,
        r: Math.max(width, height) / 60,
      }),
    );
  }

  function changed() {
    draw();
    onChange(states.at(-1), states.length > 1);
  }

  function begin(point) {
    if (states.at(-1).length < MOST_MARKS) stroke = { tool: tool(), points: [point] };
    draw();
  }

  function extend(point) {
    const last = stroke?.points.at(-1);
    if (stroke?.tool === "rect") stroke.points[1] = point;
    else if (last && Math.hypot(point[0] - last[0], point[1] - last[1]) >= LEAST_STEP)
      stroke.points.push(point);
    draw();
  }

  function end(keep) {
    const slip =
      stroke?.tool === "rect" && Math.min(...rectangle(stroke.points).slice(2)) < LEAST_SIDE;
    if (stroke && keep && !slip)
      states.push([...states.at(-1), { ...stroke, points: thinned(stroke.points) }]);
    stroke = pointer = null;
    changed();
  }

  function pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      surface.getScreenCTM().inverse(),
    );
    return onPhoto([x / width, y / height]);
  }

  surface.addEventListener("pointerdown", (event) => {
    // A second finger means a pinch, not a mark.
    if (!event.isPrimary || event.button !== 0) return end(false);
    pointer = event.pointerId;
    surface.setPointerCapture(pointer);
    begin(pointOf(event));
  });
  surface.addEventListener(
    "pointermove",
    (event) => event.pointerId === pointer && extend(pointOf(event)),
  );
  // Without this the browser takes a quick stroke for scrolling, and swallows the next tap.
  surface.addEventListener(
    "touchmove",
    (event) => pointer !== null && event.cancelable && event.preventDefault(),
    { passive: false },
  );
  surface.addEventListener("pointerup", (event) => event.pointerId === pointer && end(true));
  surface.addEventListener("pointercancel", () => end(false));
  surface.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) {
      cursor = onPhoto(cursor.map((value, axis) => value + ARROWS[event.key][axis] * KEY_STEP));
      extend(cursor);
    } else if (event.key === " " || event.key === "Enter") {
      if (stroke) end(true);
      else begin(cursor);
    } else if (event.key === "Escape") end(false);
    else return;
    event.preventDefault();
  });

  changed();
  return {
    marks: () => states.at(-1),
    undo() {
      if (states.length > 1) states.pop();
      changed();
    },
    clear() {
      states.push([]);
      changed();
    },
  };
}

/** Makes `surface` drawable, and gives the controls for a page to lay out around it. */
export function markingTools(surface, { marks = [], onChange = (_marks) => {} } = {}) {
  const advice = h("p.muted", { role: "status" }, tools().rect[2]);
  const keys = h(
    "small.keys",
    { id: uniqueId() },
    t("Arrow keys move the pointer. Space starts and ends a mark."),
  );
  surface.setAttribute("role", "application");
  surface.setAttribute("aria-describedby", keys.id);
  surface.tabIndex = 0;

  let tool = "rect";
  const option = ([value, [symbol, name, text]]) => {
    const onchange = () => ([tool, advice.textContent] = [value, text]);
    const radio = input("tool", { type: "radio", value, checked: value === tool, onchange });
    return h(`label.tool.${value}`, radio, icon(symbol), name);
  };
  const options = Object.entries(tools()).map(option);
  const choice = [
    h("div.toolbox", { role: "radiogroup", "aria-label": t("Tool") }, options),
    advice,
  ];
  const undo = button(t("Undo"), () => drawing.undo(), "", "undo");
  const clear = button(t("Clear"), () => drawing.clear());
  const drawing = drawingOn(surface, {
    marks,
    tool: () => tool,
    onChange(drawn, canUndo) {
      undo.disabled = !canUndo;
      clear.disabled = !drawn.length;
      onChange(drawn);
    },
  });
  return { ...drawing, surface, choice, keys, buttons: [undo, clear] };
}
