import { field, select } from "../lib/forms.js";

const CHOICES = [
  ["", "CC0, CC BY and CC BY-SA"],
  ["CC BY-NC,CC BY-NC-SA", "Also CC BY-NC and CC BY-NC-SA"],
  ["CC0,CC BY", "Only CC0 and CC BY"],
  ["CC0", "Only CC0"],
];

/** Which licences photos may be downloaded under. */
export const licencesField = () =>
  field(
    "Licences",
    select("licences", CHOICES),
    "NC photos may not be used commercially. Those with all rights reserved are never taken.",
  );
