// Editing a profile. Each action says what it will change, and then what the store answered.
import { call, change } from "../lib/api.js";
import { ask, notify } from "../lib/dialogs.js";
import { count, memories, shorten, words } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Field, Select } from "../lib/ui.js";

const MOST_LISTED = 5;
const NEW = {
  instruction: ["Add a standing instruction", "Always answer in French", "The model will be told to follow it in every block, until the user lifts or replaces it."],
  preference: ["Add a constraint or a taste", "I'm allergic to peanuts", "The model will be told it when a request touches it."],
  fact: ["Add a fact", "I work at Norvik", "The model will be told it when a prompt asks for it."],
};
const PARTS = {
  entries: "Earlier values and other wordings",
  replies: "Replies that repeat it",
  reminders: "Reminders",
  derived: "Facts and insights drawn from its turn",
};

const quoted = (text) => `“${shorten(text.replace(/[.。]$/, ""), 60)}”`;
const sentence = (fact) => `${fact.subject} ${words(fact.predicate)} ${fact.object}`;
const Said = ({ text }) => html`<blockquote dir="auto">${text}</blockquote>`;
const holds = (entry, done) =>
  entry.ended ? `${quoted(entry.text)} is stored, but counts as ${entry.ended} by what the user said.` : done;

/** A question that needs the store's answer first. */
const after = (answer, question) =>
  answer.then(
    (known) => ask(question(known)),
    (error) => notify(error.message, { failed: true }),
  );
const previewOf = (entry) => call("POST", `/profile/${entry.id}/preview`);

function Along({ lead, preview }) {
  const parts = Object.entries(PARTS).filter(([name]) => preview[name]?.length);
  const part = ([name, label]) => html`
    <li>
      <b>${label}</b>
      ${preview[name].slice(0, MOST_LISTED).map((text) => html`<p dir="auto">${shorten(text, 120)}</p>`)}
      ${preview[name].length > MOST_LISTED && html`<p class="muted">and ${preview[name].length - MOST_LISTED} more</p>`}
    </li>`;
  return parts.length > 0 && html`<p>${lead}</p><ul class="preview">${parts.map(part)}</ul>`;
}

function along({ replies, reminders, derived }) {
  const parts = [
    replies.length && count(replies.length, "reply", "replies"),
    reminders.length && count(reminders.length, "reminder"),
    derived.length && count(derived.length, "fact or insight", "facts or insights"),
  ].filter(Boolean);
  return parts.length ? `, with ${new Intl.ListFormat("en").format(parts)}` : "";
}

const destination = (workspace) =>
  `It is stored as a note${workspace ? `, for the workspace “${workspace}” alone` : ""}.`;

const addEntry = async (fields) => {
  const entry = await change("POST", "/profile", fields);
  const { scope } = entry.sources.at(-1);
  notify(holds(entry, `Added ${quoted(entry.text)}${scope === "global" ? "" : ` to ${scope}`}.`));
};

export function add(kind, { workspace, speakers }) {
  const [title, placeholder, effect] = NEW[kind];
  ask({
    title,
    body: html`
      <${Field} label="In the user's words"><textarea name="text" dir="auto" rows="2" required placeholder=${placeholder} /><//>
      ${kind === "instruction" && html`<label class="buttons"><input type="checkbox" name="conditional" />Only when it applies, as with “in code reviews, be blunt”</label>`}
      ${speakers.length > 0 && html`<${Select} label="Whose" name="speaker" blank="Everyone's" options=${speakers} />`}
      <p>${effect} ${destination(workspace)}${kind !== "preference" && " An earlier value that it replaces stops being current."}</p>`,
    confirm: "Add",
    submit: (fields) => addEntry({ ...fields, kind, conditional: Boolean(fields.conditional) }),
  });
}

/** What the user called off cannot be restored, only said anew. */
export const addAgain = ({ text, kind, conditional, speaker }, workspace) =>
  ask({
    title: "Restore this?",
    body: html`<${Said} text=${text} /><p>The user ended this themselves, so it is added anew, and holds from now on. ${destination(workspace)}</p>`,
    confirm: "Restore",
    submit: () => addEntry({ text, kind, conditional, speaker }),
  });

export const correct = (entry) =>
  after(previewOf(entry), (preview) => ({
    title: "Correct this",
    body: html`
      <${Field} label="What is right"><textarea name="text" dir="auto" rows="2" required defaultValue=${entry.text} /><//>
      <p>The model will be told this in place of ${quoted(entry.text)}. That is retired, stays in its turn, and can be restored.</p>
      <${Along} lead="The model will no longer be told these either:" preview=${preview} />`,
    confirm: "Correct",
    submit: async ({ text = "" }) => {
      if (text.trim() === entry.text) throw new Error("That is what it says. Change it, or cancel.");
      const right = await change("POST", `/profile/${entry.id}/correct`, { text });
      notify(holds(right, `${quoted(right.text)} holds now. Retired ${quoted(entry.text)}${along(preview)}.`));
    },
  }));

export const retire = (entry) =>
  after(previewOf(entry), (preview) => ({
    title: "Retire this?",
    body: html`
      <${Said} text=${entry.text} />
      <p>It will be in no new block. Nothing is deleted: its turn keeps its words, a search still finds that, and you can restore it.</p>
      <${Along} lead="The model will no longer be told these either:" preview=${preview} />`,
    confirm: "Retire",
    submit: async () => {
      await change("POST", `/profile/${entry.id}/retire`);
      notify(`Retired ${quoted(entry.text)}${along(preview)}.`);
    },
  }));

/** An earlier value takes the place of the `latest`. */
export function restore(entry, latest) {
  const displaces = latest && latest.ended !== "retired";
  return after(Promise.all([previewOf(entry), displaces ? previewOf(latest) : {}]), ([own, theirs]) => {
    const parts = (pick) =>
      Object.fromEntries(["replies", "reminders", "derived"].map((name) => [name, pick(name)]));
    const comes = parts((name) => (own.restores ? own[name] : []));
    const goes = parts((name) => [...d3.difference(theirs[name] ?? [], own[name])]);
    return {
      title: "Restore this?",
      body: html`
        <${Said} text=${entry.text} />
        <p>It will hold again${displaces && `, and ${quoted(latest.text)} will be retired`}.</p>
        <${Along} lead="These come back with it:" preview=${comes} />
        <${Along} lead="The model will no longer be told these:" preview=${goes} />`,
      confirm: "Restore",
      submit: async () => {
        const restored = await change("POST", `/profile/${entry.id}/restore`);
        const retired = displaces ? ` Retired ${quoted(latest.text)}${along(goes)}.` : "";
        notify(holds(restored, `${quoted(restored.text)} holds again${along(comes)}.`) + retired);
      },
    };
  });
}

export const correctFact = (fact, value = fact.object) =>
  ask({
    title: "Correct this",
    body: html`
      <${Field} label="${fact.subject} ${words(fact.predicate)}"><input name="text" dir="auto" required defaultValue=${value} /><//>
      <p>This value holds from now on. ${quoted(fact.object)} ends now, and stays in the history.</p>`,
    confirm: "Correct",
    submit: async (fields) => {
      const right = await change("POST", `/profile/facts/${fact.id}/correct`, fields);
      notify(`${quoted(sentence(right))} holds now. Ended ${quoted(fact.object)}.`);
    },
  });

export const endFact = (fact) =>
  ask({
    title: "Retire this?",
    body: html`
      <${Said} text=${sentence(fact)} />
      <p>It ends now, and stays in the history. A model that asks for it is told that it ended, and why.</p>
      <${Field} label="Why?"><input name="reason" required /><//>`,
    confirm: "Retire",
    submit: async (fields) => {
      await change("POST", `/facts/${fact.id}/close`, fields);
      notify(`Ended ${quoted(sentence(fact))}.`);
    },
  });

export const reopenFact = (fact) =>
  ask({
    title: "Restore this?",
    body: html`<${Said} text=${sentence(fact)} /><p>It will hold again as if it had never ended, beside any later value. The reason for its end is dropped.</p>`,
    confirm: "Restore",
    submit: async () => {
      await change("POST", `/facts/${fact.id}/reopen`);
      notify(`${quoted(sentence(fact))} holds again.`);
    },
  });

export const restoreWithheld = (request) =>
  ask({
    title: "Undo this request to forget?",
    body: html`<p>Models may again be told ${memories(request.total)}, and any facts that the request covered, unless another request covers them too. Do this if it was misread, or the user has changed their mind.</p>`,
    confirm: "Restore",
    submit: async () => {
      const { restored } = await change("POST", `/withheld/${request.id}/restore`);
      notify(`Undid the request for ${memories(restored)}.`);
    },
  });

export function eraseWithheld(request) {
  const path = `/withheld/${request.id}/erase`;
  const all = ({ memories: own, items, messages }) =>
    new Intl.ListFormat("en").format(
      [
        memories(own),
        items && count(items, "record drawn from them", "records drawn from them"),
        messages && count(messages, "transcript message"),
      ].filter(Boolean),
    );
  return after(call("POST", path, { body: { dry_run: true } }), (doomed) => ({
    title: "Erase this for good?",
    body: html`
      <p>This removes ${all(doomed)} from the store. It cannot be undone.</p>
      <ul class="preview" aria-label="Memories">
        ${doomed.texts.map((text) => html`<li dir="auto">${shorten(text, 160)}</li>`)}
        ${doomed.memories > doomed.texts.length && html`<li class="muted">and ${doomed.memories - doomed.texts.length} more</li>`}
      </ul>`,
    confirm: "Erase",
    danger: true,
    submit: async () => notify(`Erased ${all(await change("POST", path, {}))}.`),
  }));
}
