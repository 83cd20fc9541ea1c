// Runs a pack on one thread, away from the page. It gets `{pack, photos}`, and answers with
// `{outputs}`, the scores and closeness of each photo that is not blank, or with `{error}`.

import { readFile } from "./pack_store.js";

const LONG_SIDE = 1600;
// The server's rule: a photo is blank if no colour's deviation reaches this, in a small copy.
const [BLANK_SPREAD, BLANK_SIDE] = [4, 64];
const WEIGHTS = ["network.bin", "library.bin"];

const bytesOf = (files, wanted) => readFile(files.find(({ name }) => name === wanted).sha256);

async function unzipped(files, name, type) {
  const stream = new Blob([await bytesOf(files, name)]).stream();
  const headers = { "Content-Type": type };
  return new Response(stream.pipeThrough(new DecompressionStream("gzip")), { headers });
}

async function open({ files, runtime }) {
  const script = await (await unzipped(runtime, "runtime.mjs.gz", "text/javascript")).blob();
  const ort = await import(URL.createObjectURL(script));
  const binary = await unzipped(runtime, "runtime.wasm.gz", "application/wasm");
  // More threads need a cross-origin isolated page, and have run out of memory on iOS.
  Object.assign(ort.env.wasm, { numThreads: 1, wasmBinary: await binary.arrayBuffer() });
  const externalData = await Promise.all(
    WEIGHTS.map(async (path) => ({ path, data: await bytesOf(files, path) })),
  );
  const model = await bytesOf(files, "model.onnx");
  const session = await ort.InferenceSession.create(model, { externalData, logSeverityLevel: 3 });
  return { ort, session };
}

/** On white where it is transparent. */
function pixels(bitmap, longSide) {
  const scale = Math.min(1, longSide / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * scale));
  const context = new OffscreenCanvas(width, height).getContext("2d");
  Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  const rgba = context.getImageData(0, 0, width, height).data;
  const rgb = new Uint8Array(3 * width * height);
  for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
    rgb[to] = rgba[from];
    rgb[to + 1] = rgba[from + 1];
    rgb[to + 2] = rgba[from + 2];
  }
  return { rgb, shape: [height, width, 3] };
}

function isBlank(rgb) {
  const mean = (values) => values.reduce((sum, each) => sum + each) / values.length;
  return [0, 1, 2].every((colour) => {
    const levels = [...rgb].filter((_, at) => at % 3 === colour);
    return mean(levels.map((level) => level ** 2)) - mean(levels) ** 2 < BLANK_SPREAD ** 2;
  });
}

let opened = null; // a worker serves one pack

self.onmessage = async ({ data: { pack, photos } }) => {
  try {
    opened ??= open(pack);
    const { ort, session } = await opened;
    const outputs = [];
    for (const photo of photos) {
      const bitmap = await createImageBitmap(new Blob([photo.bytes], { type: photo.type }));
      const [small, image] = [pixels(bitmap, BLANK_SIDE), pixels(bitmap, LONG_SIDE)];
      bitmap.close();
      if (isBlank(small.rgb)) continue;
      const { scores, closeness } = await session.run({
        image: new ort.Tensor("uint8", image.rgb, image.shape),
      });
      outputs.push({ scores: Array.from(scores.data), closeness: closeness.data[0] });
    }
    postMessage({ outputs });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
