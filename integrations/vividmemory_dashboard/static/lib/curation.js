// Correcting one memory, in a list or on its own page.
import { askThenPerform, perform, pressing } from "./actions.js";
import { submitOnControlEnter, useSubmit } from "./dialogs.js";
import { day, shorten } from "./format.js";
import { Icon } from "./icons.js";
import { html, useContext, useLayoutEffect, useRef } from "./preact.js";
import { whose } from "./router.js";
import { Badge, Field, Select, Store } from "./ui.js";

const FURTHER = "There is more to this change";
export const IMPORTANCES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
export const PRIVACIES = ["open", "private", "sealed"];

/** Synonyms and Chinese names are emotions too, but a list of all would be too long to use. */
export function emotionNames(store, also) {
  const english = Object.keys(store.emotions).filter((name) => /^[a-z ]+$/.test(name));
  return [...new Set([...english, ...(also ? [also] : [])])].sort();
}

const TIES = {
  withheld: "asked to forget",
  sealed: "repeats a sealed one",
  expires: "repeats an expiring one",
  retired: "repeats a retired one",
  disputed: "made from a disputed one",
};

export const Flags = ({ memory }) => [
  memory.scope !== "global" && html`<${Badge}>${memory.scope}<//>`,
  memory.privacy !== "open" && html`<${Badge} tone="warn">${memory.privacy}<//>`,
  ...[...new Set((memory.ties ?? []).map((tie) => TIES[tie.reason]))].map((why) => html`<${Badge} tone="warn">${why}<//>`),
  memory.expires_at && html`<${Badge} tone="warn">expires ${day(memory.expires_at)}<//>`,
  memory.anchored && html`<${Badge} tone="accent">anchored<//>`,
  memory.cherished && html`<${Badge} tone="accent">cherished<//>`,
  memory.flashbulb && html`<${Badge} tone="accent">flashbulb<//>`,
  memory.disputes > 0 && html`<${Badge} tone="bad">disputed<//>`,
  memory.merged_into && html`<${Badge}>merged<//>`,
  memory.image && html`<${Badge}>image<//>`,
];

export function Actions({ memory, onEdit, onDeleted, labelled }) {
  const path = `/memories/${memory.id}`;
  const act = (action, done, ...expected) =>
    pressing({ path: `${path}/${action}`, title: FURTHER, verb: "Apply", done, expected });
  const dispute = ({ detail }) =>
    detail < 2 &&
    askThenPerform({
      title: "Dispute this memory",
      body: html`
        <blockquote dir="auto">${shorten(memory.content, 200)}</blockquote>
        <p>
          It will rank lower, and the model will be told that it is in doubt. Facts, insights and
          summaries made from it are kept from the model until you lift the dispute. Nothing is deleted.
        </p>
        <${Field} label="Reason (optional)"><input name="reason" /><//>`,
      confirm: "Dispute",
      request: (body) => ({
        path: `${path}/dispute`,
        body,
        title: FURTHER,
        expected: ["disputed"],
        done: "Disputed",
      }),
    });
  const remove = pressing({
    method: "DELETE",
    path,
    title: "Delete this memory?",
    verb: "Delete",
    done: "Deleted",
    onDone: onDeleted,
  });
  const { anchored, cherished, disputes } = memory;
  const buttons = [
    ["edit", "Edit", "Change its text or weight", onEdit],
    [
      "anchor",
      "Anchor",
      "It never fades below a floor",
      anchored ? act("unanchor", "Anchor lifted", "anchored") : act("anchor", "Anchored", "anchored"),
      anchored,
    ],
    [
      "heart",
      "Cherish",
      "It ranks higher, and never goes cold",
      cherished
        ? act("uncherish", "No longer cherished", "cherished")
        : act("cherish", "Cherished", "cherished"),
      cherished,
    ],
    [
      "flag",
      "Dispute",
      "Mark it as doubtful",
      disputes ? act("undispute", "Dispute lifted", "disputed") : dispute,
      disputes > 0,
    ],
    ["trash", "Delete", "Remove it for good", remove],
  ];
  return html`
    <div class="buttons ${labelled ? "" : "compact"}">
      ${buttons.map(
        ([icon, label, hint, onClick, pressed]) => html`
          <button class=${icon} aria-label=${label} title="${label}. ${hint}." aria-pressed=${pressed} onClick=${onClick}>
            <${Icon} name=${icon} />${labelled && (pressed ? `${label.replace(/e$/, "")}ed` : label)}
          </button>`,
      )}
    </div>`;
}

// Unsaved edits, by memory. They are in RAM alone, since the store may be encrypted.
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** The memory as it was when an edit began that is still unsaved, if there is one. */
export const beingEdited = (id) => drafts.get(id)?.memory;

/** `memory` must hold its whole text. */
export function Editor({ memory, onDone }) {
  const [store, form] = [useContext(Store), useRef()];
  const was = useRef({ ...memory, content: memory.content.replace(/\r\n?/g, "\n") }).current; // as a textarea has it
  const shown = { ...was, ...drafts.get(memory.id)?.changes };
  useLayoutEffect(() => {
    const before = document.activeElement;
    form.current.content.value = shown.content;
    if (!drafts.has(memory.id)) form.current.content.focus();
    return () => before.focus({ preventScroll: true });
  }, []);
  const changes = () => {
    const fields = Object.fromEntries(new FormData(form.current));
    const given = Object.entries({ ...fields, importance: Number(fields.importance) });
    return Object.fromEntries(given.filter(([name, value]) => value !== was[name]));
  };
  const keep = () =>
    Object.keys(changes()).length
      ? drafts.set(memory.id, { memory, changes: changes() })
      : drafts.delete(memory.id);
  const close = () => {
    drafts.delete(memory.id);
    onDone();
  };
  const { onSubmit, busy, problem } = useSubmit(async () => {
    const body = changes();
    if (!Object.keys(body).length) return close();
    const weights = { importance: was.importance, emotion: was.emotion }; // new words must not move them
    const request = {
      method: "PATCH",
      path: `/memories/${memory.id}`,
      body: "content" in body ? { ...weights, ...body } : body,
      title: "Save this edit?",
      verb: "Save",
      expected: ["text", "importance", "emotion", "privacy", "kept from the model"],
      done: "Saved",
    };
    if (await perform(request)) close();
  });
  const onKeyDown = (event) => {
    if (event.key === "Escape" && !event.isComposing) close();
    submitOnControlEnter(event);
  };
  return html`
    <form class="editing" ref=${form} onSubmit=${onSubmit} onKeyDown=${onKeyDown} onInput=${keep}>
      <textarea name="content" aria-label="Text" dir="auto" rows="3" readonly=${memory.kind === "document"} />
      <div class="fields">
        <${Select} label="Importance" name="importance" options=${IMPORTANCES} value=${shown.importance} />
        <${Select} label="Emotion" name="emotion" options=${emotionNames(store, memory.emotion)} value=${shown.emotion} />
        <${Select} label="Privacy" name="privacy" options=${PRIVACIES} value=${shown.privacy} />
        <div class="buttons end">
          <button type="button" onClick=${close}>Cancel</button>
          <button class="primary" aria-busy=${busy} title="Ctrl+Enter">Save</button>
        </div>
      </div>
      ${problem}
    </form>`;
}

/** The scopes in view, by their level. The first is where the engine would write. */
function places(store) {
  const { workspace = store.fixed_workspace, session } = whose();
  const all = { workspace: workspace && `workspace:${workspace}`, global: "global" };
  return Object.entries({ ...all, session: session && `session:${session}` }).filter(([, is]) => is);
}

/** A form that adds a record, and says for whom and where. */
export function askToAdd(store, { title, fields, path, body = (given) => given }) {
  const options = places(store);
  askThenPerform({
    title,
    body: html`
      ${fields}
      <${Select} label="Where, in the memory of “${store.user}”" name="to" options=${options} value=${options[0][0]} />`,
    confirm: "Add",
    request: (given) => ({
      path,
      body: body(given),
      title: FURTHER,
      expected: [],
      done: `Added to ${Object.fromEntries(options)[given.to]}`,
    }),
  });
}

export const addMemory = (store) =>
  askToAdd(store, {
    title: "Add a memory",
    fields: html`
      <${Field} label="Text"><textarea name="content" dir="auto" rows="4" required /><//>
      <div class="fields pairs">
        <${Select} label="Importance" name="importance" blank="Estimate" options=${IMPORTANCES} />
        <${Select} label="Emotion" name="emotion" blank="Estimate" options=${emotionNames(store)} />
      </div>`,
    path: "/memories",
    body: ({ importance, ...rest }) => ({ ...rest, importance: importance && Number(importance) }),
  });
