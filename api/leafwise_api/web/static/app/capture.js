// The first screen: take or pick photos, and ask.

import { fill, h } from "../lib/dom.js";
import { button, form, named, select } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { go } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { loading } from "../lib/widgets.js";
import { viewfinder } from "./illustration.js";
import { preview } from "./leaf_picture.js";
import { ORGANS } from "./organs.js";
import { enqueue } from "./outbox.js";
import { question, questionFields } from "./question.js";
import { shrink } from "./shrink.js";

const MOST_PHOTOS = 5;
const TIPS = [
  ["leaf", "Leaves, flowers, fruit or bark"],
  ["box", "Close up, filling the frame"],
  ["picture", "On the tree, in the hand or on paper"],
];

// Outside the screen, so that a look at another tab of the app loses nothing.
const chosen = [];
let preparing = Promise.resolve();

async function prepare(files) {
  const room = MOST_PHOTOS - chosen.length;
  if (files.length > room)
    toast(`Up to ${MOST_PHOTOS} photos go together; the rest were left out.`);
  for (const file of files.slice(0, room)) {
    try {
      chosen.push(await shrink(file));
    } catch {
      toast(`${file.name} cannot be read.`, { bad: true });
    }
  }
}

export function capture({ signal }) {
  const stage = h("div.stage");
  const sources = h("div.actions");
  const asking = form(
    { label: "Identify", style: ".primary.wide", submit: identify },
    questionFields(),
  );
  const submit = asking.querySelector("[type=submit]");

  async function add(files) {
    if (!files.length) return;
    fill(stage, loading("Preparing…"));
    await (preparing = preparing.then(() => prepare(files)));
    draw();
    submit.focus();
  }

  function picker(attributes) {
    const onchange = ({ target }) => {
      add([...target.files]);
      target.value = "";
    };
    return h("input", { type: "file", hidden: true, onchange, ...attributes });
  }

  const gallery = picker({ accept: "image/*,.heic,.heif", multiple: true });
  const camera = picker({ accept: "image/*", capture: "environment" });

  function tile(photo, at) {
    const remove = () => {
      chosen.splice(at, 1);
      draw();
      sources.firstChild.focus();
    };
    const remover = named(`Remove photo ${at + 1}`, button("", remove, ".square", "close"));
    const onchange = ({ target }) => (photo.organ = target.value);
    const organ = named(
      `What photo ${at + 1} shows`,
      select(null, ORGANS, photo.organ, { onchange }),
    );
    return h("li", preview(photo.preview, `Photo ${at + 1}`), remover, organ);
  }

  function draw() {
    const none = !chosen.length;
    const touch = matchMedia("(pointer: coarse)").matches;
    const lead = none ? ".wide.primary" : ".wide";
    fill(
      stage,
      none
        ? [
            viewfinder(),
            h(
              "ul.tips",
              TIPS.map(([symbol, text]) => h("li", icon(symbol), text)),
            ),
          ]
        : [
            h("ul.chosen", chosen.map(tile)),
            h(
              "small",
              `${chosen.length} of ${MOST_PHOTOS}. Other parts of the same plant make the answer surer.`,
            ),
          ],
    );
    fill(
      sources,
      touch && button(none ? "Take a photo" : "Take another", () => camera.click(), lead, "camera"),
      button("Choose photos", () => gallery.click(), touch ? ".wide" : lead, "picture"),
    ).hidden = chosen.length === MOST_PHOTOS;
    submit.parentElement.hidden = none;
  }

  async function identify() {
    await preparing;
    const fields = await question();
    if (chosen.length) go(`/leaf/${await enqueue(chosen.splice(0), fields)}`);
  }

  const take = (event, transfer) => {
    if (transfer.files.length) event.preventDefault();
    add([...transfer.files]);
  };
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener("drop", (event) => take(event, event.dataTransfer), { signal });
  addEventListener("paste", (event) => take(event, event.clipboardData), { signal });

  draw();
  return h(
    "div.capture",
    h(
      "div.stack.tight.intro",
      h("h1", "Which plant is this?"),
      h("p.muted", "Photograph it as it stands to find its species."),
    ),
    stage,
    h("div.stack.controls", sources, asking, gallery, camera),
  );
}
