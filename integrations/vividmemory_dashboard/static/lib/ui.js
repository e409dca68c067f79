// The parts that the views share.
import { refresh } from "./api.js";
import { day, number, who } from "./format.js";
import { Icon } from "./icons.js";
import { createContext, html, useEffect, useLayoutEffect, useRef, useState } from "./preact.js";
import { amend, link, resumeScroll } from "./router.js";

/** What /api/store says. */
export const Store = createContext();

export const Heading = ({ title, about, children }) => html`
  <header class="heading">
    <div><h1 tabindex="-1">${title}</h1>${about && html`<p class="muted">${about}</p>`}</div>
    ${children && html`<div class="buttons">${children}</div>`}
  </header>`;

export const Card = ({ title, aside, kind = "", children }) => html`
  <section class="card ${kind}" aria-label=${title}>
    ${title && html`<header><h2>${title}</h2>${aside && html`<div class="muted">${aside}</div>`}</header>`}
    ${children}
  </section>`;

export const Empty = ({ icon, title, children }) => html`
  <div class="empty">
    ${icon && html`<${Icon} name=${icon} />`}
    <strong>${title}</strong>
    <div class="muted">${children}</div>
  </div>`;

export const Failure = ({ error }) => html`
  <div class="card empty failure" role="alert">
    <${Icon} name="alert" />
    <strong>This could not be shown</strong>
    <p>${error.message}</p>
    ${error.status !== 400 && html`<button onClick=${refresh}>Try again</button>`}
  </div>`;

/** Its child is a function of the data. */
export function Loaded({ state: { data, error, loading }, children }) {
  useLayoutEffect(() => void (data && resumeScroll()), [Boolean(data)]);
  if (error && !loading) return html`<${Failure} error=${error} />`;
  if (!data) return html`<p class="loading" role="status">Loading…</p>`;
  return html`<div class="stack" aria-busy=${loading}>${children(data)}</div>`;
}

export const Badge = ({ tone = "", children }) =>
  html`<span class="badge ${tone}">${children}</span>`;

export const Field = ({ label, children }) =>
  html`<label class="field"><span>${label}</span>${children}</label>`;

/** `options` are values, or pairs of a value and its label. `blank` labels the empty choice. */
export function Select({ label, options, blank, value, onPick, ...rest }) {
  const [picked, setPicked] = useState(value); // for one in a form, which nobody else follows
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const shown = (onPick ? value : picked) ?? "";
  const pick = (event) => (onPick ?? setPicked)(event.target.value);
  return html`
    <${Field} label=${label}>
      <select ...${rest} aria-label=${label} value=${shown} onChange=${pick}>
        ${blank && html`<option value="">${blank}</option>`}
        ${pairs.map(([value, text]) => html`<option key=${value} value=${value}>${text}</option>`)}
      </select>
    <//>`;
}

/** A text that is typed at once, and reaches the address after a pause. */
export function useTyped(name, params) {
  const [text, setText] = useState(params[name] ?? "");
  const timer = useRef();
  useEffect(() => void (timer.current || setText(params[name] ?? "")), [params[name]]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const onInput = ({ target: { value } }) => {
    setText(value);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = null;
      amend({ [name]: value, offset: null }, { replace: true });
    }, 200);
  };
  return { value: text, onInput };
}

export const Search = ({ label, params }) => html`
  <label class="search">
    <${Icon} name="browse" />
    <input type="search" aria-label=${label} placeholder=${label} data-search ...${useTyped("q", params)} />
  </label>`;

export const PAGE = 25;

/** `size` is the number of rows on this page. Past the end, it turns back to the last page. */
export function Pager({ total, size, params }) {
  const offset = Number(params.offset ?? 0);
  const last = Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE;
  const isPastTheEnd = size === 0 && offset > last;
  useEffect(() => {
    if (isPastTheEnd) amend({ offset: last || null }, { replace: true });
  }, [isPastTheEnd]);
  if (total <= PAGE && !offset) return null;
  const turn = (to) => () => {
    amend({ offset: Math.max(0, Math.min(to, last)) || null });
    scrollTo(0, 0);
  };
  return html`
    <nav class="pager" aria-label="Pages">
      <span class="muted">
        ${number(Math.min(offset + 1, total))}–${number(Math.min(offset + PAGE, total))} of ${number(total)}
      </span>
      <button disabled=${!offset} onClick=${turn(offset - PAGE)}>Previous</button>
      <button disabled=${offset >= last} onClick=${turn(offset + PAGE)}>Next</button>
    </nav>`;
}

export const Quote = ({ memory, note, isCurrent }) => html`
  <li class="quote" aria-current=${isCurrent}>
    <a class="text" dir="auto" href=${link(`memory/${memory.id}`)}>${memory.content}</a>
    <div class="meta"><b>${who(memory)}</b><span>${day(memory.at)}</span>${note}</div>
  </li>`;

/** Pairs of a name and a value. Those with no value are left out. */
export const Properties = ({ rows }) => html`
  <dl class="properties">
    ${rows.map(([name, value]) => (value || value === 0) && html`<dt>${name}</dt><dd>${value}</dd>`)}
  </dl>`;
