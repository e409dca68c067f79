// Editing or moving the selected memories: a form, its preview, and then the change.
import { call, change } from "../lib/api.js";
import { IMPORTANCES, PRIVACIES } from "../lib/curation.js";
import { ask, notify } from "../lib/dialogs.js";
import { memories, shorten } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { whose } from "../lib/router.js";
import { Field, Select } from "../lib/ui.js";

const Change = ([name, before, after]) =>
  html`<span>${name}: ${before ?? "never"} → <ins>${after ?? "never"}</ins></span>`;

async function previewed(path, body, warning, onDone) {
  const { items } = await call("POST", path, { body: { ...body, dry_run: true } });
  const changing = items.filter((item) => item.changes.length);
  if (!changing.length) throw new Error("This would change none of them.");
  const same = items.length - changing.length;
  return () =>
    ask({
      title: `Preview: ${memories(changing.length)} will change`,
      body: html`
        <ul class="preview" tabindex="0">
          ${changing.map(
            (item) => html`
            <li><div dir="auto">${shorten(item.content, 110)}</div><div class="meta">${item.changes.map(Change)}</div></li>`,
          )}
        </ul>
        <p class="muted">${same > 0 && `${memories(same)} will stay the same. `}${warning}</p>`,
      confirm: "Apply",
      submit: async () => {
        const result = await change("POST", path, body);
        return () => onDone(result, memories(changing.length));
      },
    });
}

export function editMany(ids, onDone) {
  ask({
    title: `Edit ${memories(ids.length)}`,
    body: html`
      <div class="fields pairs">
        <${Select} label="Importance" name="importance" blank="Keep" options=${IMPORTANCES} />
        <${Select} label="Privacy" name="privacy" blank="Keep" options=${PRIVACIES} />
        <${Select} label="State" name="state" blank="Keep" options=${["active", "cold"]} />
        <${Field} label="Trust, from 0 to 1"><input name="trust" type="number" min="0" max="1" step="any" placeholder="Keep" /><//>
        <${Field} label="Expires after"><input name="expires" type="date" /><//>
      </div>`,
    confirm: "Preview",
    submit: ({ importance, trust, ...fields }) => {
      const body = {
        ids,
        ...fields,
        importance: importance && Number(importance),
        trust: trust && Number(trust),
      };
      const warning = [
        (fields.privacy || fields.expires) &&
          "Insights, summaries and consolidated memories that cite them are removed.",
        fields.expires && "Once expired they are hidden, and the next sleep deletes them for good.",
      ];
      return previewed("/bulk/edit", body, warning.filter(Boolean).join(" "), (_, changed) => {
        onDone();
        notify(`Edited ${changed}`);
      });
    },
  });
}

function Destination({ scopes }) {
  const [level, setLevel] = useState("global");
  const known = scopes
    .filter((scope) => scope.startsWith(`${level}:`))
    .map((scope) => scope.slice(level.length + 1));
  const levels = [
    ["global", "Global: seen everywhere"],
    ["workspace", "A workspace"],
    ["session", "A session"],
  ];
  return html`
    <div class="fields pairs">
      <${Select} label="Move to" name="level" options=${levels} value=${level} onPick=${setLevel} />
      ${
        level !== "global" &&
        html`
        <${Field} label="Name"><input name="place" list="places" required autocomplete="off" /><//>
        <datalist id="places">${known.map((name) => html`<option value=${name} />`)}</datalist>`
      }
    </div>`;
}

export function moveMany(ids, store, onDone) {
  ask({
    title: `Move ${memories(ids.length)}`,
    body: html`<${Destination} scopes=${store.scopes} />`,
    confirm: "Preview",
    submit: ({ level, place }) => {
      const warning =
        "Insights, summaries and consolidated memories that cite them are removed, even if you undo the move.";
      return previewed(
        "/bulk/move",
        { ids, to: place ? `${level}:${place}` : level },
        warning,
        ({ id, to }, moved) => {
          onDone();
          const mover = whose();
          notify(`Moved ${moved} to ${to}`, {
            undo: () => change("POST", "/bulk/undo-move", { id, to }, mover),
          });
        },
      );
    },
  });
}
