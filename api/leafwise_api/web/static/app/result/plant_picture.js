// The user's own photo, with the outline that was found in it, if any.

import { pictureAddress } from "../../lib/api.js";
import { h, svg } from "../../lib/dom.js";
import { t } from "../../lib/language.js";
import { noPicture, picture } from "../../lib/widgets.js";
import { innerPoint } from "./leaf_geometry.js";

/** Whether a result's photo may show a leaf. A result stored by Leafwise 0.1 names no organ. */
export const mayBeLeaf = ({ organ = "auto" }) => organ === "auto" || organ === "leaf";

/** Whether a leaf was traced in it. An outline around a flower or bark means nothing. */
export const isTraced = (photo) => mayBeLeaf(photo) && photo.outline.length > 0;

const MARGIN = 1.12;

/** The small copy that is kept on the device. */
export const preview = (url, alt = "") =>
  url ? h("img.picture", { src: url, alt }) : noPicture(alt && t("No preview"));

/** Of a plant's photo: the copy on the device, or else the server's. */
export const thumbnail = ({ photos, result }, at = 0) =>
  photos[at]?.preview ? preview(photos[at].preview) : picture(result?.photos[at]?.url);

/** The server's copy lies over the preview, which shows while it loads and once it has expired. */
function layers(record, at) {
  const { width, height, url } = record.result.photos[at];
  const onerror = ({ target }) => target.remove();
  const layer = (href) =>
    href && svg("image", { href, width, height, preserveAspectRatio: "none", onerror });
  return [layer(record.photos[at]?.preview), layer(pictureAddress(url))];
}

const pixels = (outline, { width, height }) => outline.map(([x, y]) => [x * width, y * height]);

/** The whole photo, dimmed outside the leaf. Its units are the photo's pixels. */
export function outlined(record, at) {
  const photo = record.result.photos[at];
  const { width, height } = photo;
  const path = isTraced(photo) && `M${pixels(photo.outline, photo).join("L")}z`;
  const label = path
    ? t("Photo {number}, with the outline found", { number: at + 1 })
    : t("Photo {number}", { number: at + 1 });
  return svg(
    "svg.outlined",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    layers(record, at),
    path && svg("path.shade", { d: `M0 0H${width}V${height}H0z${path}` }),
    path && svg("path.outline", { d: path }),
  );
}

/** To lie over `outlined`: every leaf found, with its number. A tap calls `choose`. */
export function numberedLeaves(photo, leaves, choose) {
  const size = Math.max(photo.width, photo.height) / 28;
  return leaves.map((leaf, at) => {
    const [[x, y]] = pixels([innerPoint(leaf)], photo);
    return svg(
      "g.found",
      { onclick: () => choose(at) },
      svg("path", { d: `M${pixels(leaf, photo).join("L")}z` }),
      svg("circle", { cx: x, cy: y, r: size }),
      svg("text", { x, y, "font-size": 1.2 * size }, at + 1),
    );
  });
}

/** A blurred copy that fills the frame behind the photo. */
export const backdrop = (record, at) =>
  record.photos[at]?.preview && h("img.backdrop", { src: record.photos[at].preview, alt: "" });

function squareAround(photo) {
  const points = pixels(photo.outline, photo);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const side = Math.max(right - left, bottom - top) * MARGIN;
  return [(left + right - side) / 2, (top + bottom - side) / 2, side, side];
}

function middleSquare({ width, height }) {
  const side = Math.min(width, height);
  return [(width - side) / 2, (height - side) / 2, side, side];
}

/** A square around the leaf, or else of the photo, framed like the references beside it. */
export function closeUp(record, at, label) {
  const photo = record.result.photos[at];
  const viewBox = (isTraced(photo) ? squareAround : middleSquare)(photo).join(" ");
  return svg("svg.picture", { viewBox, role: "img", "aria-label": label }, layers(record, at));
}
