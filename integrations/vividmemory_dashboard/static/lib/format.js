let timeZone;

/** Times are shown as the engine reads them: in its zone, or else at their own offset. */
export function setTimeZone(name) {
  timeZone = name;
}

function format(iso, options) {
  const [moment, zone] = timeZone ? [iso, timeZone] : [`${iso.slice(0, 19)}Z`, "UTC"];
  return new Date(moment).toLocaleString(undefined, { ...options, timeZone: zone });
}

export const day = (iso) => format(iso, { dateStyle: "medium" });
export const time = (iso) => format(iso, { dateStyle: "medium", timeStyle: "short" });

/** What begins at midnight is for a whole day, as a block has it. */
export function dayAndHour(iso) {
  const isMidnight = /^0+\D0+$/.test(format(iso, { timeStyle: "short", hourCycle: "h23" }));
  return isMidnight ? day(iso) : time(iso);
}

export const number = (value) => value.toLocaleString();
export const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const memories = (n) => count(n, "memory", "memories");
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const words = (name) => name.replaceAll("_", " ");
export const who = (memory) => memory.speaker ?? memory.role ?? memory.kind;

export function shorten(text, length) {
  const characters = [...text.replace(/\s+/g, " ")];
  return characters.slice(0, length).join("") + (characters.length > length ? "…" : "");
}
