import { html } from "./preact.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  profile: `${ring(12, 8, 4)}M4.5 20.5a7.5 6.5 0 0 1 15 0`,
  overview: "M4 4h6v9H4zM14 4h6v5h-6zM14 13h6v7h-6zM4 17h6v3H4z",
  browse: `${ring(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  why: `${ring(12, 12, 9)}M9.5 9.5a2.5 2.5 0 1 1 3.6 2.25c-.7.4-1.1.9-1.1 1.75M12 16.5v.1`,
  graph: `${ring(6, 7, 2.5)}${ring(18, 6, 2.5)}${ring(13, 18, 2.5)}M8.5 6.8l7-.6M7.3 9.2l4.4 6.6M17 8.4l-3 7.2`,
  facts: "M6 3h9l4 4v14H6zM9.5 12h6M9.5 16h6M9.5 8h2",
  plans: "M4 6l2 2 3-4M4 16l2 2 3-4M13 7h7M13 17h7",
  sleep: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  settings: `M4 7h8M17 7h3M4 17h3M12 17h8${ring(14.5, 7, 2.5)}${ring(9.5, 17, 2.5)}`,
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  anchor: `${ring(12, 5.5, 2)}M12 7.5V20M8.5 11h7M4.5 14a7.7 7.7 0 0 0 15 0`,
  heart:
    "M12 20C6 15.5 3.5 12.5 3.5 9a4.4 4.4 0 0 1 8.5-1.5A4.4 4.4 0 0 1 20.5 9c0 3.5-2.5 6.5-8.5 11z",
  flag: "M6 21V4h12l-3 4.5 3 4.5H6",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
