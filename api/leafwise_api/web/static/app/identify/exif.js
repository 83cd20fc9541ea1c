// When and where a photo was taken, from its Exif block (CIPA DC-008). The block is a small TIFF
// file, which JPEG, HEIC, AVIF, PNG and WebP put behind the letters "Exif" or an offset of 0.

const POINTERS = { exif: 0x8769, gps: 0x8825 };
const EXIF = { time: 0x9003, offset: 0x9011 };
const GPS = { north: 1, lat: 2, east: 3, lon: 4, error: 0x1f };
const [ASCII, LONG, RATIONAL] = [2, 4, 5];
const TIFF_HEADER = /II\*\0|MM\0\*/g;
const BEFORE_HEADER = /^$|\0{4}$|(?:Exif|eXIf|EXIF).{0,10}$/s;
const LONGEST_LEAD = 14;
const MOMENT = /^(\d{4}):(\d\d):(\d\d) (\d\d:\d\d:\d\d)/;

const text = (bytes) => new TextDecoder("latin1").decode(bytes);

/** A function that reads a tag of the directory at `offset`. */
function directory(view, offset) {
  const little = view.getUint8(0) === 0x49;
  const [short, long] = [(at) => view.getUint16(at, little), (at) => view.getUint32(at, little)];
  offset ??= long(4);
  const entries = Array.from({ length: short(offset) }, (_, at) => offset + 2 + 12 * at);
  return (tag) => {
    const entry = entries.find((at) => short(at) === tag);
    if (!entry) return undefined;
    const [type, count, value] = [short(entry + 2), long(entry + 4), long(entry + 8)];
    if (type === ASCII) {
      const start = view.byteOffset + (count > 4 ? value : entry + 8);
      return text(new Uint8Array(view.buffer, start, count)).replace(/\0.*/s, "");
    }
    if (type !== RATIONAL) return type === LONG ? value : undefined;
    const ratio = (_, at) => long(value + 8 * at) / long(value + 8 * at + 4);
    return Array.from({ length: Math.min(count, 3) }, ratio);
  };
}

/** Without an offset it is the time of day wherever that was. */
function time(read) {
  const [, year, month, day, clock] = MOMENT.exec(read(EXIF.time)) ?? [];
  const offset = /^[+-]\d\d:\d\d$/.exec(read(EXIF.offset))?.[0] ?? "";
  const at = `${year}-${month}-${day}T${clock}${offset}`;
  return year && !Number.isNaN(Date.parse(at)) ? { at } : {};
}

function place(read) {
  const degrees = (tag, side, signs) => {
    const [whole, minutes = 0, seconds = 0] = read(tag) ?? [];
    return signs[read(side)] * (whole + minutes / 60 + seconds / 3600);
  };
  const lat = degrees(GPS.lat, GPS.north, { N: 1, S: -1 });
  const lon = degrees(GPS.lon, GPS.east, { E: 1, W: -1 });
  // Android writes zeros over a position that it withholds.
  if (!(Math.abs(lat) <= 90 && Math.abs(lon) <= 180) || (!lat && !lon)) return {};
  const [error] = read(GPS.error) ?? [];
  return { lat, lon, accuracy_m: Number.isFinite(error) && error > 0 ? error : null };
}

/** `{at, lat, lon, accuracy_m}`, less whatever the file lacks or has damaged. */
export function readExif(buffer) {
  const file = text(buffer);
  const start = Array.from(file.matchAll(TIFF_HEADER), ({ index }) => index).find((at) =>
    BEFORE_HEADER.test(file.slice(Math.max(0, at - LONGEST_LEAD), at)),
  );
  if (start === undefined) return {};
  const view = new DataView(buffer, start);
  const part = (pointer, parse) => {
    try {
      const offset = directory(view)(pointer);
      return offset ? parse(directory(view, offset)) : {};
    } catch {
      return {};
    }
  };
  return { ...part(POINTERS.exif, time), ...part(POINTERS.gps, place) };
}
