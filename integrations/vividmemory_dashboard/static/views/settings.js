import { change, useData } from "../lib/api.js";
import { attempt, confirmDeletion, notify, useSubmit } from "../lib/dialogs.js";
import { capital, words } from "../lib/format.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { Badge, Card, Empty, Heading, Loaded, Search } from "../lib/ui.js";

const QUICKLY_CHECKED = 5000; // memories; the doctor reads every record
const TONES = { ok: "good", repaired: "good", failed: "bad", skipped: "" };
const OVERRIDES = { option: "set by an option", environment: "set by the environment" };
const GENERAL = "general";

const shown = (value) =>
  value === null ? "not set" : typeof value === "string" ? value : JSON.stringify(value);

function parsed(text, setting) {
  if (setting.choices.length) return setting.choices.find((choice) => shown(choice) === text);
  if (setting.is_text) return text;
  try {
    return JSON.parse(text);
  } catch {
    if (setting.default === null || typeof setting.default === "number")
      throw new Error("Write a number, such as 30 or 0.5.");
    throw new Error(`Write it as JSON, as the default is written: ${shown(setting.default)}`);
  }
}

/** Descriptions mark names with backticks, and are written for Python too. */
const Described = ({ text }) =>
  text
    .split("`")
    .map((part, index) =>
      index % 2 === 0 ? part : part === "None" ? "Not set, it" : html`<code>${part}</code>`,
    );

function Editor({ setting, onDone }) {
  const input = useRef();
  useLayoutEffect(() => {
    const before = document.activeElement;
    input.current.value = setting.is_masked || setting.value === null ? "" : shown(setting.value);
    input.current.focus();
    input.current.select?.(); // a <select> has no text to select
    return () => setTimeout(() => before.focus());
  }, []);
  const { onSubmit, busy, problem } = useSubmit(async ({ value }) => {
    await change("PUT", `/settings/${setting.name}`, { value: parsed(value, setting) });
    notify(`Saved ${setting.name} in the file`);
    onDone();
  });
  const suggested = setting.suggestions.length ? `values-of-${setting.name}` : null;
  const common = { ref: input, name: "value", required: true, "aria-label": setting.name };
  return html`
    <form class="editing" onSubmit=${onSubmit} onKeyDown=${(event) => event.key === "Escape" && onDone()}>
      <div class="buttons">
        ${
          setting.choices.length
            ? html`<select ...${common}>${setting.choices.map((choice) => html`<option value=${shown(choice)}>${shown(choice)}</option>`)}</select>`
            : html`
              <input ...${common} type=${setting.is_masked ? "password" : "text"} autocomplete="off" list=${suggested} />
              ${suggested && html`<datalist id=${suggested}>${setting.suggestions.map((value) => html`<option value=${value} />`)}</datalist>`}`
        }
        <button class="primary" aria-busy=${busy}>${busy ? "Applying…" : "Save"}</button>
        <button type="button" onClick=${onDone}>Cancel</button>
      </div>
      ${problem}
    </form>`;
}

function Setting({ setting }) {
  const [isEditing, setEditing] = useState(false);
  const { name, source } = setting;
  const remove = () => change("DELETE", `/settings/${name}`);
  const reset = () =>
    setting.is_masked
      ? confirmDeletion({
          title: "Remove this secret from the file?",
          text: name,
          warning: "Make sure that you have a copy.",
          remove,
        })
      : attempt(remove, `Reset ${name}`);
  return html`
    <li class="row setting ${isEditing ? "is-edited" : ""}" aria-label=${name}>
      <div class="name"><code>${name}</code><p class="reason"><${Described} text=${setting.description} /></p></div>
      <div class="grow">
        ${
          isEditing
            ? html`<${Editor} setting=${setting} onDone=${() => setEditing(false)} />`
            : html`<code class=${setting.value === null ? "muted" : ""}>${shown(setting.value)}</code>`
        }
        ${(source !== "default" || isEditing) && html`<div class="meta">default: ${shown(setting.default)}</div>`}
      </div>
      <div class="buttons compact">
        ${source === "default" && html`<span class="meta">default</span>`}
        ${source === "file" && html`<${Badge} tone="accent">in the file<//><button onClick=${reset}>Reset</button>`}
        ${
          source in OVERRIDES
            ? html`<${Badge} tone="warn">${OVERRIDES[source]}<//>`
            : html`<button onClick=${() => setEditing(true)}>Edit</button>`
        }
      </div>
    </li>`;
}

function Doctor({ isQuick }) {
  const [runs, setRuns] = useState(isQuick ? 1 : 0);
  const state = useData(runs ? "/doctor" : null, { params: { run: runs }, live: false });
  const again = html`<button aria-busy=${runs > 0 && state.loading} onClick=${() => setRuns(runs + 1)}>${runs ? "Check again" : "Check now"}</button>`;
  const checks = ({ checks }) => html`
    <dl class="checks">
      ${checks.map(
        ({ name, status, detail }) => html`
        <dt>${capital(name)}</dt><dd><${Badge} tone=${TONES[status]}>${status}<//></dd><dd class="muted">${detail}</dd>`,
      )}
    </dl>
    ${checks.some((check) => check.status === "failed") && html`<p><code>vividmemory doctor --repair</code> rebuilds what can be rebuilt.</p>`}`;
  return html`
    <${Card} title="Doctor" aside=${again}>
      ${runs ? html`<${Loaded} state=${state}>${checks}<//>` : html`<p class="muted">It reads every user's records, which takes a while in a store of this size.</p>`}
    <//>`;
}

function Sections({ settings, filter }) {
  const wanted = settings.filter(({ name, description }) =>
    words(`${name} ${description}`.toLowerCase()).includes(words(filter.trim().toLowerCase())),
  );
  const sections = d3.groups(wanted, ({ name }) =>
    name.includes(".") ? name.split(".")[0] : GENERAL,
  );
  if (!sections.length)
    return html`<${Empty} icon="settings" title="No setting has these words">Try one word, such as “budget”.<//>`;
  return html`
    <${Card} kind="flush">
      ${sections.map(([section, members]) => {
        const changed = members.filter((setting) => setting.source !== "default").length;
        return html`
          <details class="section" key=${section} open=${Boolean(filter) || section === GENERAL}>
            <summary><b>${section === "llm" ? "LLM" : capital(words(section))}</b>${changed > 0 && html`<${Badge} tone="accent">${changed} set<//>`}</summary>
            <ul>${members.map((setting) => html`<${Setting} key=${setting.name} setting=${setting} />`)}</ul>
          </details>`;
      })}
    <//>`;
}

export function Settings({ params }) {
  const page = ({ file, settings, memories }) => html`
    <div class="halves even">
      <${Card} title="Where edits go">
        <p><code>${file}</code></p>
        <p class="muted">
          They apply here at once. Other <code>vividmemory</code> commands, the MCP server included, get them when they next start with this file.
        </p>
        <p><b>An agent that uses the library does not read this file.</b> Give it the same values in <code>config=</code>, or “Why this?” will differ from what it gets.</p>
      <//>
      <${Doctor} isQuick=${memories <= QUICKLY_CHECKED} />
    </div>
    <${Search} label="Filter settings" params=${params} />
    <${Sections} settings=${settings} filter=${params.q ?? ""} />`;
  return html`
    <${Heading} title="Settings" about="The values that this dashboard runs with." />
    <${Loaded} state=${useData("/settings", { live: false })}>${page}<//>`;
}
