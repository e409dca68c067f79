import { pressing } from "../lib/actions.js";
import { useData } from "../lib/api.js";
import { count, day, dayAndHour, number } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useContext, useState } from "../lib/preact.js";
import { link } from "../lib/router.js";
import { Badge, Card, Empty, Heading, Loaded, Store } from "../lib/ui.js";

const AT_FIRST = 6;
const STATUS_TONES = { open: "accent", done: "good", failed: "bad" };

// How each kind is shown. An action is its label, its route, its notice and any warning.
const KINDS = {
  tasks: {
    title: "Tasks",
    none: "The agent starts them with its task tools.",
    text: (task) => task.description,
    note: (task) => task.outcome,
    meta: (task) => html`
      <${Badge} tone=${STATUS_TONES[task.status]}>${task.status}<//>
      ${task.project && html`<b>${task.project}</b>`}<span>priority ${task.priority}</span><span>${day(task.at)}</span>`,
    action: (task) =>
      task.status === "open" && {
        label: "Complete",
        verb: "complete",
        done: "Completed",
        warning: "A finished task cannot be reopened.",
      },
    canBeDeleted: true,
  },
  lessons: {
    title: "Lessons",
    none: "A failed task leaves one, so that the next try goes better.",
    text: (lesson) => lesson.topic,
    note: (lesson) => [lesson.trigger, lesson.strategy].filter(Boolean).join(" → "),
    meta: ({ attempts, at }) => html`
      ${attempts.at(-1)?.succeeded === false && html`<${Badge} tone="bad">failing<//>`}
      <span>${count(attempts.length, "attempt")}</span><span>${day(at)}</span>`,
    canBeDeleted: true,
  },
  goals: {
    title: "Goals",
    none: "Memories that serve a goal rank higher, and are replayed in sleep.",
    meta: (goal) => html`
      <${Badge} tone=${goal.paused ? "" : "accent"}>${goal.paused ? "paused" : "active"}<//>
      <span>priority ${goal.priority}</span><span>${day(goal.at)}</span>`,
    action: (goal) =>
      goal.paused
        ? { label: "Resume", verb: "resume", done: "Resumed" }
        : { label: "Pause", verb: "pause", done: "Paused" },
    canBeDeleted: true,
  },
  pins: {
    title: "Pins",
    none: "A pin is a standing rule, which opens every block.",
    meta: (pin) =>
      html`${pin.topic && html`<${Badge}>${pin.topic}<//>`}<span>${day(pin.at)}</span>`,
    action: () => ({
      label: "Unpin",
      verb: "unpin",
      done: "Unpinned",
      warning: "It will no longer open every block.",
    }),
  },
  reminders: {
    title: "Reminders",
    none: "A plan with a date sets one by itself.",
    meta: ({ due }, now) => {
      const when = day(due) === day(now) ? "today" : new Date(due) < new Date(now) ? "past" : "to come";
      return html`<${Badge} tone=${when === "past" ? "warn" : "accent"}>${when}<//><span>${dayAndHour(due)}</span>`;
    },
    action: () => ({
      label: "Remove",
      verb: "cancel",
      done: "Removed",
      warning: "Its memory stays.",
    }),
  },
};

function Item({ kind, item }) {
  const [shape, { now }] = [KINDS[kind], useContext(Store)];
  const [text, note, action] = [
    shape.text?.(item) ?? item.text,
    shape.note?.(item),
    shape.action?.(item),
  ];
  const act = ({ label, verb, done, warning }) =>
    pressing({
      path: `/plans/${kind}/${item.id}/${verb}`,
      title: `${label} this ${kind.slice(0, -1)}?`,
      verb: label,
      note: warning,
      expected: warning ? null : ["paused"],
      done,
    });
  const remove = act({ label: "Delete", verb: "forget", done: "Deleted" });
  const href = item.sources.length ? link(`memory/${item.sources[0]}`) : null;
  return html`
    <li class="row">
      <div class="grow">
        <${href ? "a" : "p"} class="text" dir="auto" href=${href}>${text}<//>
        ${note && html`<p class="reason" dir="auto">${note}</p>`}
        <div class="meta">${shape.meta(item, now)}${item.scope !== "global" && html`<${Badge}>${item.scope}<//>`}</div>
      </div>
      <div class="buttons compact">
        ${action && html`<button onClick=${act(action)}>${action.label}</button>`}
        ${shape.canBeDeleted && html`<button class="trash" aria-label="Delete" title="Delete" onClick=${remove}><${Icon} name="trash" /></button>`}
      </div>
    </li>`;
}

function List({ kind, items, total }) {
  const [isOpen, setOpen] = useState(false);
  const { title, none } = KINDS[kind];
  return html`
    <${Card} kind="flush" title=${title} aside=${total > items.length ? `the first ${items.length} of ${number(total)}` : number(total)}>
      ${!total && html`<${Empty} title="No ${kind}">${none}<//>`}
      <ul>${(isOpen ? items : items.slice(0, AT_FIRST)).map((item) => html`<${Item} key=${item.id} kind=${kind} item=${item} />`)}</ul>
      ${
        items.length > AT_FIRST &&
        html`
        <div class="row"><button class="plain" onClick=${() => setOpen(!isOpen)}>${isOpen ? "Show fewer" : `Show ${items.length - AT_FIRST} more`}</button></div>`
      }
    <//>`;
}

export function Plans() {
  const column = (data, kinds) =>
    html`<div class="stack">${kinds.map((kind) => html`<${List} kind=${kind} ...${data[kind]} />`)}</div>`;
  return html`
    <${Heading} title="Plans" about="Tasks, lessons, goals, pins and reminders." />
    <${Loaded} state=${useData("/plans")}>
      ${(data) => html`<div class="halves">${column(data, ["tasks", "lessons"])}${column(data, ["goals", "pins", "reminders"])}</div>`}
    <//>`;
}
