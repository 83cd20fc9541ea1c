// Which part of a plant a photo shows. Saying so is optional.

export const ORGANS = [
  ["auto", "Part?"],
  ["leaf", "Leaf"],
  ["flower", "Flower"],
  ["fruit", "Fruit"],
  ["bark", "Bark"],
  ["habit", "Whole"],
  ["other", "Other"],
];

/** Of a result's photo. Results that were stored by earlier versions have no organ. */
export const mayBeLeaf = ({ organ = "auto" }) => organ === "auto" || organ === "leaf";

/** Whether it was judged by a leaf's outline. Around any other organ, one is a mere guess. */
export const isTraced = (photo) => mayBeLeaf(photo) && photo.outline.length > 0;
