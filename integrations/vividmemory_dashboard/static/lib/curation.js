// Correcting one memory, in a list or on its own page.
import { call, change, refresh } from "./api.js";
import {
  ask,
  attempt,
  confirmDeletion,
  notify,
  submitOnControlEnter,
  useSubmit,
} from "./dialogs.js";
import { shorten } from "./format.js";
import { Icon } from "./icons.js";
import { html, useContext, useLayoutEffect, useRef } from "./preact.js";
import { Badge, Field, Select, Store } from "./ui.js";

export const IMPORTANCES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
export const PRIVACIES = ["open", "private", "sealed"];

/** Synonyms and Chinese names are emotions too, but a list of all would be too long to use. */
export function emotionNames(store, also) {
  const english = Object.keys(store.emotions).filter((name) => /^[a-z ]+$/.test(name));
  return [...new Set([...english, ...(also ? [also] : [])])].sort();
}

const TIES = { withheld: "asked to forget", sealed: "repeats a sealed one", expires: "repeats an expiring one", retired: "repeats a retired one" };

export const Flags = ({ memory }) => [
  memory.scope !== "global" && html`<${Badge}>${memory.scope}<//>`,
  memory.privacy !== "open" && html`<${Badge} tone="warn">${memory.privacy}<//>`,
  ...[...new Set((memory.ties ?? []).map((tie) => TIES[tie.reason]))].map((why) => html`<${Badge} tone="warn">${why}<//>`),
  memory.anchored && html`<${Badge} tone="accent">anchored<//>`,
  memory.cherished && html`<${Badge} tone="accent">cherished<//>`,
  memory.flashbulb && html`<${Badge} tone="accent">flashbulb<//>`,
  memory.disputes > 0 && html`<${Badge} tone="bad">disputed<//>`,
  memory.merged_into && html`<${Badge}>merged<//>`,
  memory.image && html`<${Badge}>image<//>`,
];

export function Actions({ memory, onEdit, onDeleted, labelled }) {
  const path = `/memories/${memory.id}`;
  const act = (action, done) => () => attempt(() => change("POST", `${path}/${action}`), done);
  const dispute = () =>
    ask({
      title: "Dispute this memory",
      body: html`
        <blockquote dir="auto">${shorten(memory.content, 200)}</blockquote>
        <p>It will rank lower, and the model will be told that it is in doubt. You can lift this later.</p>
        <${Field} label="Reason (optional)"><input name="reason" /><//>`,
      confirm: "Dispute",
      submit: (fields) => change("POST", `${path}/dispute`, fields),
    });
  const remove = () =>
    confirmDeletion({
      title: "Delete this memory?",
      text: shorten(memory.content, 200),
      warning: "Its copies, the replies that repeat it and what was derived from it go too, also in transcripts.",
      remove: async () => {
        await call("DELETE", path);
        onDeleted?.();
        setTimeout(refresh); // once a page that showed it has gone
      },
    });
  const { anchored, cherished, disputes } = memory;
  const buttons = [
    ["edit", "Edit", "Change its text or weight", onEdit],
    [
      "anchor",
      "Anchor",
      "It never fades below a floor",
      anchored ? act("unanchor", "Anchor lifted") : act("anchor", "Anchored"),
      anchored,
    ],
    [
      "heart",
      "Cherish",
      "It ranks higher, and never goes cold",
      cherished ? act("uncherish", "No longer cherished") : act("cherish", "Cherished"),
      cherished,
    ],
    [
      "flag",
      "Dispute",
      "Mark it as doubtful",
      disputes ? act("undispute", "Dispute lifted") : dispute,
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

/** `memory` must hold its whole text. Only what was changed is sent, so estimates stay estimates. */
export function Editor({ memory, onDone }) {
  const [store, form] = [useContext(Store), useRef()];
  useLayoutEffect(() => {
    const before = document.activeElement;
    form.current.content.value = memory.content;
    form.current.content.focus();
    return () => before.focus();
  }, []);
  const { onSubmit, busy, problem } = useSubmit(async (fields) => {
    const given = {
      ...fields,
      content: fields.content ?? "",
      importance: Number(fields.importance),
    };
    const was = { ...memory, content: memory.content.replace(/\r\n?/g, "\n") }; // as a textarea has it
    const changed = Object.entries(given).filter(([name, value]) => value !== was[name]);
    if (changed.length) {
      await change("PATCH", `/memories/${memory.id}`, Object.fromEntries(changed));
      notify("Saved");
    }
    onDone();
  });
  const onKeyDown = (event) => {
    if (event.key === "Escape" && !event.isComposing) onDone();
    submitOnControlEnter(event);
  };
  return html`
    <form class="editing" ref=${form} onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
      <textarea name="content" aria-label="Text" dir="auto" rows="3" />
      <div class="fields">
        <${Select} label="Importance" name="importance" options=${IMPORTANCES} value=${memory.importance} />
        <${Select} label="Emotion" name="emotion" options=${emotionNames(store, memory.emotion)} value=${memory.emotion} />
        <${Select} label="Privacy" name="privacy" options=${PRIVACIES} value=${memory.privacy} />
        <div class="buttons end">
          <button type="button" onClick=${onDone}>Cancel</button>
          <button class="primary" aria-busy=${busy} title="Ctrl+Enter">Save</button>
        </div>
      </div>
      ${problem}
    </form>`;
}

export function addMemory(store) {
  ask({
    title: "Add a memory",
    body: html`
      <${Field} label="Text"><textarea name="content" dir="auto" rows="4" required /><//>
      <div class="fields">
        <${Select} label="Importance" name="importance" blank="Estimate" options=${IMPORTANCES} />
        <${Select} label="Emotion" name="emotion" blank="Estimate" options=${emotionNames(store)} />
      </div>`,
    confirm: "Add",
    submit: async (fields) => {
      await change("POST", "/memories", {
        ...fields,
        importance: fields.importance && Number(fields.importance),
      });
      notify("Added");
    },
  });
}
