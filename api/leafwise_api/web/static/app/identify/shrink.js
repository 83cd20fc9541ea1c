// A photo made small enough to send. Drawing it anew also drops its metadata, such as its place.

const LONG_SIDE = 1600; // the largest that the server works on
const PREVIEW_SIDE = 480;
const LOSSLESS_SIDE = 800;

function drawn(source, longSide, background = null) {
  const scale = Math.min(1, longSide / Math.max(source.width, source.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(source.width * scale));
  canvas.height = Math.max(1, Math.round(source.height * scale));
  const context = canvas.getContext("2d");
  if (background) {
    context.fillStyle = background;
    context.fillRect(0, 0, canvas.width, canvas.height);
  }
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas;
}

function hasTransparency(canvas) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.some((value, at) => at % 4 === 3 && value < 255);
}

const small = (source) => drawn(source, PREVIEW_SIDE, "white").toDataURL("image/jpeg", 0.8);

/** An image element, since `createImageBitmap` leaves a photo on its side in Safari 15. */
const loaded = (src) =>
  new Promise((resolve, reject) => {
    const image = Object.assign(new Image(), {
      onload: () => resolve(image),
      onerror: reject,
      src,
    });
  });

export const previewOf = async (url) => small(await loaded(url));

async function redrawn(file) {
  const url = URL.createObjectURL(file);
  const canvas = await loaded(url)
    .then((image) => drawn(image, LONG_SIDE))
    .finally(() => URL.revokeObjectURL(url));
  const isSmall = Math.max(canvas.width, canvas.height) <= LOSSLESS_SIDE;
  const lossless = file.type !== "image/jpeg" && (isSmall || hasTransparency(canvas));
  const type = lossless ? "image/png" : "image/jpeg";
  const blob = await new Promise((resolve) => canvas.toBlob(resolve, type, 0.92));
  const { width, height } = canvas;
  return { bytes: await blob.arrayBuffer(), type, preview: small(canvas), width, height };
}

/** What the browser cannot decode, such as HEIC, is left as it is, and has no preview. */
export const shrink = (file) =>
  redrawn(file).catch(async () => ({
    bytes: await file.arrayBuffer(),
    type: file.type,
    preview: null,
  }));
