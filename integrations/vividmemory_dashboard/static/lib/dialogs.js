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
  const [dialog, outcome] = [useRef(), useRef(false)];
  useLayoutEffect(() => {
    dialog.current.showModal();
    if (!dialog.current.querySelector("input, select, textarea"))
      dialog.current.querySelector(danger ? ".end button" : ".end button:last-child").focus();
  }, []);
  const { onSubmit, busy, problem } = useSubmit(async (fields) => {
    const next = await submit(fields);
    if (next === false) return;
    outcome.current = true;
    dialog.current?.close();
    if (typeof next === "function") next();
  });
  const stay = (event) => busy && event.preventDefault(); // it is too late to call it off
  return html`
    <dialog ref=${dialog} aria-label=${title} oncancel=${stay} onclose=${() => onClose(outcome.current)}>
      <form onSubmit=${onSubmit} onKeyDown=${danger || !submit ? null : submitOnControlEnter}>
        <h2>${title}</h2>
        ${body} ${problem}
        <div class="buttons end">
          <button type="button" disabled=${busy} onClick=${() => dialog.current.close()}>${submit ? "Cancel" : "Close"}</button>
          ${submit && html`<button class=${danger ? "danger" : "primary"} aria-busy=${busy}>${confirm}</button>`}
        </div>
      </form>
    </dialog>`;
}

/**
 * It stays open if `submit` fails or returns false. If that returns a function, this is called
 * once it is shut. Resolves to whether it was submitted.
 */
export function ask(question) {
  const host = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    const remove = (wasSubmitted) => {
      render(null, host);
      host.remove();
      resolve(wasSubmitted);
    };
    render(html`<${Dialog} ...${question} onClose=${remove} />`, host);
  });
}

const notices = document.body.appendChild(document.createElement("div"));
notices.className = "notices";
notices.role = "status";
let timer;

export function notify(text, { undo, details, failed } = {}) {
  const hide = () => render(null, notices);
  const undoNow = () => undo().catch((error) => notify(error.message, { failed: true }));
  render(
    html`<div class="notice ${failed ? "failed" : ""}">
      <span>${text}</span>
      ${undo && html`<button onClick=${undoNow}>Undo</button>`}
      ${details && html`<button onClick=${details}>Details</button>`}
      <button aria-label="Dismiss" onClick=${hide}>×</button>
    </div>`,
    notices,
  );
  clearTimeout(timer);
  if (!undo && !failed) timer = setTimeout(hide, details ? 15000 : 4000);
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
