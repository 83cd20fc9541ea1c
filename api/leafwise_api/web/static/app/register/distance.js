// How far a tree is, and which way. A place is `{lat, lon}`.

import { language, t } from "../../lib/language.js";

const EARTH_RADIUS_M = 6_371_000;

const radians = (degrees) => (degrees * Math.PI) / 180;

/** Along the great circle. */
export function metresBetween(one, other) {
  const haversine = (degrees) => Math.sin(radians(degrees) / 2) ** 2;
  const across = Math.cos(radians(one.lat)) * Math.cos(radians(other.lat));
  const whole = haversine(other.lat - one.lat) + across * haversine(other.lon - one.lon);
  return 2 * EARTH_RADIUS_M * Math.asin(Math.min(1, Math.sqrt(whole)));
}

export function length(metres) {
  const [value, unit] = metres < 1000 ? [metres, "meter"] : [metres / 1000, "kilometer"];
  const maximumFractionDigits = unit === "kilometer" && value < 10 ? 1 : 0;
  return value.toLocaleString(language().locale, { style: "unit", unit, maximumFractionDigits });
}

/** Such as "6 m north". The direction is left out where the position is too rough to give one. */
export function wayTo(place, here) {
  const metres = metresBetween(here, place);
  const distance = length(metres);
  if (metres <= here.accuracy_m) return distance;
  const east = Math.sin(radians(place.lon - here.lon)) * Math.cos(radians(here.lat));
  const eighths = Math.round(Math.atan2(east, radians(place.lat - here.lat)) / (Math.PI / 4));
  return [
    t("{distance} north", { distance }),
    t("{distance} north-east", { distance }),
    t("{distance} east", { distance }),
    t("{distance} south-east", { distance }),
    t("{distance} south", { distance }),
    t("{distance} south-west", { distance }),
    t("{distance} west", { distance }),
    t("{distance} north-west", { distance }),
  ].at(eighths);
}
