// Modal questions and passing notices.
import { html, render, useLayoutEffect, useRef, useState } from "./preact.js";

/** A form's filled fields. */
export function fieldsOf(form) {
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
}

/** Runs `submit` with a form's fields, and keeps its error to show beside them. */
export function useSubmit(submit) {
  const [{ busy, error }, setState] = useState({});
  const onSubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    try {
      await submit(fieldsOf(event.target));
      setState({});
    } catch (error) {
      setState({ error });
    }
  };
  const problem = error && html`<p class="problem" role="alert">${error.message}</p>`;
  return { onSubmit, busy, problem };
}

/** In a textarea, Enter alone starts a new line. */
export function submitOnControlEnter(event) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

function Dialog({ title, body, confirm, danger, submit, onClose }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  const { onSubmit, busy, problem } = useSubmit(async (fields) => {
    const next = await submit(fields);
    dialog.current?.close();
    if (typeof next === "function") next();
  });
  return html`
    <dialog ref=${dialog} aria-label=${title} onclose=${onClose}>
      <form onSubmit=${onSubmit} onKeyDown=${danger ? null : submitOnControlEnter}>
        <h2>${title}</h2>
        ${body} ${problem}
        <div class="buttons end">
          <button type="button" onClick=${() => dialog.current.close()}>Cancel</button>
          <button class=${danger ? "danger" : "primary"} aria-busy=${busy}>${confirm}</button>
        </div>
      </form>
    </dialog>`;
}

/** It stays open if `submit` fails. If that returns a function, this is called once it is shut. */
export function ask(question) {
  const host = document.body.appendChild(document.createElement("div"));
  const remove = () => {
    render(null, host);
    host.remove();
  };
  render(html`<${Dialog} ...${question} onClose=${remove} />`, host);
}

const notices = document.body.appendChild(document.createElement("div"));
notices.className = "notices";
notices.role = "status";
let timer;

export function notify(text, { undo, failed } = {}) {
  const hide = () => render(null, notices);
  const undoNow = () => attempt(undo, "Undone");
  render(
    html`<div class="notice ${failed ? "failed" : ""}">
      <span>${text}</span>
      ${undo && html`<button onClick=${undoNow}>Undo</button>`}
      <button aria-label="Dismiss" onClick=${hide}>×</button>
    </div>`,
    notices,
  );
  if (undo) notices.querySelector("button").focus(); // or it is a whole list of Tabs away
  clearTimeout(timer);
  if (!undo && !failed) timer = setTimeout(hide, 4000);
}

export const attempt = (action, done) =>
  action().then(
    () => notify(done),
    (error) => notify(error.message, { failed: true }),
  );

export function confirmDeletion({ title, text, warning, remove }) {
  ask({
    title,
    body: html`<blockquote dir="auto">${text}</blockquote><p>${warning} This cannot be undone.</p>`,
    confirm: "Delete",
    danger: true,
    submit: async () => {
      await remove();
      notify("Deleted");
    },
  });
}
