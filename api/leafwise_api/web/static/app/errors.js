// The server's errors in the app's language, by their codes.

import { withoutDocument } from "../lib/api.js";
import { language, t } from "../lib/language.js";

function byCode(code) {
  const large = t("The photo is too large.");
  const damaged = t("The photo is damaged, and cannot be read.");
  const expired = t("The server no longer has these photos.");
  const forbidden = t("Your key does not allow this.");
  const noPlant = t("This does not look like a plant, so it cannot be shared.");
  const busy = t("The server is busy. Try again in a moment.");
  const noPack = t("The server no longer offers this pack.");
  return {
    unreachable: withoutDocument(0),
    unauthorized: t("The key is unknown or revoked. Ask an admin for one."),
    forbidden,
    identify_only: forbidden,
    outside_region: t("Your key is not for this region."),
    not_found: t("The server no longer has this. It may have been deleted on another device."),
    other_key: t(
      "The server has things that you sent with another key. Open that key's link, and try again.",
    ),
    unknown_region: t("The region that you chose has been removed. Choose another."),
    unknown_species: t("The library no longer has this species."),
    photo_expired: expired,
    upload_deleted: expired,
    photo_refused: t("Its photos could not be identified. Send them again, or delete them."),
    no_leaf: noPlant,
    no_species: noPlant,
    request_too_large: large,
    photo_too_large: large,
    too_many_pixels: large,
    not_an_image: t("The file is not an image."),
    unsupported_format: t("The server cannot read this kind of file. Send a JPEG or PNG photo."),
    empty_photo: damaged,
    truncated_photo: damaged,
    unreadable_photo: damaged,
    invalid_hint: t("These marks cannot be used. Clear them, and draw again."),
    invalid_name: t("That is not a name."),
    invalid_time: t("The time is in the future, or too long ago. Check the camera's clock."),
    empty_library: t("The library has no species yet. Ask whoever runs this service."),
    rate_limited: busy,
    queue_full: busy,
    too_many_downloads: busy,
    no_pack: noPack,
    pack_not_built: noPack,
  }[code];
}

/** `error` is an ApiError, or what was stored of one. */
export function explain({ code = null, status = null, detail = null }) {
  const known = code ? byCode(code) : withoutDocument(status);
  if (known) return known;
  // The server's own words are English. They say more than a code does, to those who read them.
  if (language().code === "en" && detail) return detail;
  return (
    withoutDocument(status) ?? t("That did not work ({code}).", { code: code ?? status ?? "?" })
  );
}
