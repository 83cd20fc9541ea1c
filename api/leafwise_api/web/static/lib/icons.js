import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
  back: "M15 5l-7 7 7 7",
  box: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 9.8a3.4 3.4 0 1 0 0 6.8 3.4 3.4 0 0 0 0-6.8z",
  chart: "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${RING}M12 7v5l3.5 2`,
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  down: "M6 9l6 6 6-6",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M4 20h16",
  folder: "M3 5h6.5l2 3H21v11H3z",
  gauge: "M4.5 18.5a9 9 0 1 1 15 0zM12 14l3.5-4.5",
  heart: "M12 20C6 15.5 3 12.5 3 9a4.6 4.6 0 0 1 9-1.4A4.6 4.6 0 0 1 21 9c0 3.5-3 6.5-9 11z",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
  info: `${RING}M12 11v5.5M12 7.6v.2`,
  key: "M8 11.5a4.2 4.2 0 1 0 0 8.4 4.2 4.2 0 0 0 0-8.4zM11 12.7 20 4M16.5 7.5l3 3",
  layers: "M12 4l9 4.5-9 4.5-9-4.5zM3 12.5l9 4.5 9-4.5M3 16.5 12 21l9-4.5",
  leaf: "M6.5 17.5C2 10 9 4 20 4c0 11-6 18-13.5 13.5zM3.5 20.5 14 10",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1",
  minus: `${RING}M8 12h8`,
  offline: "M7 18.5a4.5 4.5 0 0 1-1-8.9M10 6a6 6 0 0 1 8.3 4.5 4 4 0 0 1 2.5 6M7 18.5h8M4 4l16 16",
  pen: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  picture: "M3 5h18v14H3zM3 16l5.5-5.5L14 16l3-3 4 4M16 9h.1",
  pin: "M12 21c-4.5-4.5-7-7.8-7-11a7 7 0 0 1 14 0c0 3.2-2.5 6.5-7 11zM12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  plus: "M12 5v14M5 12h14",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.8 2.2c-.9.5-1.3 1-1.3 2M12 16.8v.2`,
  sliders: "M4 7h16M4 17h16M9 4v6M15 14v6",
  sprout: "M12 21v-9M12 14c-5 0-8-2.5-8-7 5 0 8 2.5 8 7zM12 11c0-4.5 3-7 8-7 0 4.5-3 7-8 7z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  tree: "M12 21v-9M12 15l3-2.5M8 17a4.5 4.5 0 0 1-1.4-8.7 5.4 5.4 0 0 1 10.8 0A4.5 4.5 0 0 1 16 17zM9 21h6",
  undo: "M9 5 4 10l5 5M4 10h10.5a5 5 0 0 1 0 10H11",
  upload: "M12 16V5M7.5 9 12 4.5 16.5 9M4 20h16",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
