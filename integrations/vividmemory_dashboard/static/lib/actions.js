// Every change to the store: what it will do, the user's consent, and then what it did.
import { call, refresh } from "./api.js";
import { ask, notify } from "./dialogs.js";
import { capital, count, dayAndHour, shorten } from "./format.js";
import { html } from "./preact.js";
import { whose } from "./router.js";
import { Badge } from "./ui.js";

const ACTIONS = {
  remove: { will: "removes", did: "removed", tone: "bad" },
  change: { will: "changes", did: "changed", tone: "accent" },
  add: { will: "adds", did: "added", tone: "good" },
};
const TOO_LONG_TO_QUOTE = 160;

const list = (parts) => new Intl.ListFormat("en").format(parts);
const counted = (size, kind) => count(size, kind, `${kind.replace(/y$/, "ie")}s`);

/** As in "removes 2 facts and 1 insight, and changes 1 memory". */
function summary({ records, messages, elsewhere }, tense) {
  const clauses = Object.entries(ACTIONS).flatMap(([action, words]) => {
    const own = records.filter((record) => record.action === action);
    const parts = d3.groups(own, (one) => one.kind).map(([kind, all]) => counted(all.length, kind));
    if (action === "remove" && messages) parts.push(count(messages, "transcript message"));
    if (action === "change" && elsewhere) parts.push(`${count(elsewhere, "record")} in other scopes`);
    return parts.length ? [`${words[tense]} ${list(parts)}`] : [];
  });
  return clauses.join("; ");
}

function valueOf(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return value?.time ? dayAndHour(value.time) : value === "" ? "none" : (value ?? "none");
}

function Effect({ action, kind, text, changes, details }) {
  const reworded = changes.find(([name]) => name === "text");
  const words = (text) => shorten(text, TOO_LONG_TO_QUOTE);
  return html`
    <li class="effect">
      <${Badge} tone=${ACTIONS[action].tone}>${action} ${kind}<//>
      <div class="grow">
        ${
          reworded
            ? html`<del dir="auto">${words(reworded[1])}</del><p dir="auto">${words(reworded[2])}</p>`
            : html`<p dir="auto">${words(text)}</p>`
        }
        <div class="meta">
          ${changes
            .filter((change) => change !== reworded)
            .map(([name, old, now]) => html`<span>${name}: ${valueOf(old)} → <ins>${valueOf(now)}</ins></span>`)}
          ${action !== "change" && details.map(([name, value]) => html`<span>${name} ${valueOf(value)}</span>`)}
        </div>
      </div>
    </li>`;
}

function Effects({ effects, tense }) {
  const order = Object.keys(ACTIONS);
  const records = d3.sort(effects.records, (one) => order.indexOf(one.action));
  return html`
    <p><b>This ${summary(effects, tense)}.</b></p>
    <ul class="preview" aria-label="Effects">${records.map((one) => html`<${Effect} ...${one} />`)}</ul>`;
}

const isNothing = (effects) => !summary(effects, "did");

/** Whether it only adds one record, or changes what was named of one. */
function isAsExpected({ records, messages, elsewhere }, expected) {
  const [only, ...others] = records;
  if (!expected || others.length || messages || elsewhere || only.action === "remove") return false;
  return only.changes.every(([name]) => name === "tier" || expected.includes(name));
}

/**
 * Previews a request to a route that is `changing`, asks, sends it and tells what it did. Resolves
 * to whether it was done, and rejects if the preview is refused.
 *
 * It does not ask if the change is only the `expected` one, to these fields. `note` is shown with
 * the question, and `done` afterwards. `undo` is given the answer, and returns how to take it back.
 */
export async function perform(request) {
  const { method = "POST", path, body, title, verb, note, expected, done, undo, onDone } = request;
  const params = whose(); // the address may change while the question is open
  const { effects } = await call(method, path, { body, params: { ...params, dry_run: 1 } });
  if (isNothing(effects)) {
    refresh();
    throw new Error("This would change nothing.");
  }
  const send = async () => {
    const result = await call(method, path, { body, params });
    onDone?.();
    setTimeout(refresh); // once a page that showed a deleted record has gone
    return () => report(done, result.effects, expected, undo?.(result));
  };
  if (isAsExpected(effects, expected)) {
    (await send())();
    return true;
  }
  const isFinal = effects.messages || effects.records.some((one) => one.action === "remove");
  return ask({
    title,
    body: html`
      <${Effects} effects=${effects} tense="will" />
      ${(note || isFinal) && html`<p class="muted">${note} ${isFinal ? "What is removed cannot be brought back." : ""}</p>`}`,
    confirm: verb,
    danger: isFinal,
    submit: send,
  });
}

function report(done, effects, expected, undo) {
  if (isNothing(effects)) return notify("Nothing was changed: it had been done meanwhile.");
  if (isAsExpected(effects, expected)) return notify(done);
  const details = () =>
    ask({ title: done, body: html`<${Effects} effects=${effects} tense="did" />` });
  notify(`${done}. ${capital(summary(effects, "did"))}.`, { undo, details });
}

let isPressed = false;

/** A button's handler. A double click's second half would land on the button that replaces it. */
export const pressing = (request) => async (event) => {
  if (event.detail > 1 || isPressed) return;
  isPressed = true;
  try {
    await perform(request);
  } catch (error) {
    notify(error.message, { failed: true });
  } finally {
    isPressed = false;
  }
};

/** A form for a request. It stays, with what was typed, if the change is refused or called off. */
export const askThenPerform = ({ request, ...form }) =>
  ask({ ...form, submit: (fields) => perform({ verb: form.confirm, ...request(fields) }) });
