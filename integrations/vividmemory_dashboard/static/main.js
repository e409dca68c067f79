// The frame: navigation, whose memory is shown, and the theme.
import { useData } from "./lib/api.js";
import { setTimeZone } from "./lib/format.js";
import { Icon } from "./lib/icons.js";
import {
  html,
  render,
  useEffect,
  useErrorBoundary,
  useLayoutEffect,
  useRef,
  useState,
} from "./lib/preact.js";
import { amend, go, link, useRoute, whose } from "./lib/router.js";
import { Empty, Failure, Loaded, Select, Store } from "./lib/ui.js";
import { Browse } from "./views/browse.js";
import { Facts } from "./views/facts.js";
import { Graph } from "./views/graph.js";
import { Memory } from "./views/memory.js";
import { Overview } from "./views/overview.js";
import { Plans } from "./views/plans.js";
import { Profile } from "./views/profile.js";
import { Replay } from "./views/replay.js";
import { Settings } from "./views/settings.js";
import { Sleep } from "./views/sleep.js";
import { Why } from "./views/why.js";

const VIEWS = {
  profile: { title: "Profile", View: Profile },
  overview: { title: "Overview", View: Overview },
  browse: { title: "Browse", View: Browse },
  memory: { title: "Memory", View: Memory, under: "browse" },
  why: { title: "Why this?", View: Why },
  replay: { title: "Replay", View: Replay, under: "why" },
  graph: { title: "Graph", View: Graph },
  facts: { title: "Facts", View: Facts },
  plans: { title: "Plans", View: Plans },
  sleep: { title: "Sleep", View: Sleep },
  settings: { title: "Settings", View: Settings },
};

const Lost = () => html`
  <${Empty} icon="why" title="There is no such page"><a href=${link("profile")}>Go to the profile</a><//>`;

function Switchers({ store, route }) {
  const place = route.id ? VIEWS[route.view]?.under : route.view;
  // The same question is put to the other memory. Filters and pages would not fit it.
  const { q, days, budget } = route.params;
  const show = (whom) => go(place, { q, days, budget, ...whom });
  const named = (level) =>
    store.scopes
      .filter((scope) => scope.startsWith(`${level}:`))
      .map((scope) => scope.slice(level.length + 1));
  const within = (level, label, blank) => {
    const value = route.params[level];
    const options = [...new Set([...named(level), ...(value ? [value] : [])])];
    const onPick = (name) => show({ [level]: name });
    return options.length > 0 && html`<${Select} ...${{ label, blank, options, value, onPick }} />`;
  };
  return html`
    <div class="switchers">
      <${Select} label="User" options=${[...new Set([...store.users, store.user])]} value=${store.user}
        onPick=${(user) => show({ user, workspace: null, session: null })} />
      ${within("workspace", "Workspace", store.fixed_workspace ?? "None")}
      ${within("session", "Session", "None")}
    </div>`;
}

function Theme() {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "system");
  document.documentElement.dataset.theme = theme;
  const onPick = (picked) => {
    localStorage.setItem("theme", picked);
    setTheme(picked);
  };
  const options = [
    ["system", "System"],
    ["light", "Light"],
    ["dark", "Dark"],
  ];
  return html`<div class="theme"><${Select} label="Theme" value=${theme} ...${{ options, onPick }} /></div>`;
}

function Page({ route }) {
  const [error] = useErrorBoundary(console.error);
  const View = VIEWS[route.view]?.View ?? Lost;
  return error
    ? html`<${Failure} error=${error} />`
    : html`<${View} id=${route.id} params=${route.params} />`;
}

function App() {
  const [route, main, shown] = [useRoute(), useRef(), useRef()];
  const state = useData("/store");
  const store = (shown.current = state.data ?? shown.current); // a lost server must not blank the frame
  const { title = "Not found", under = route.view } = VIEWS[route.view] ?? {};
  setTimeZone(store?.timezone);

  useEffect(() => {
    const isNobody = store?.users.length && !store.users.includes(store.user);
    if (isNobody && !state.loading && !route.params.user)
      amend({ user: store.users[0] }, { replace: true });
  }, [store, route, state.loading]);
  useLayoutEffect(() => {
    document.title = `${title} · vividmemory`;
    scrollTo(0, 0);
    if (store) main.current.focus({ preventScroll: true });
  }, [route.view, route.id]);

  const item = ([name, view]) =>
    !view.under &&
    html`
    <a href=${link(name)} aria-current=${name === under ? "page" : null}><${Icon} name=${name} />${view.title}</a>`;
  const key = JSON.stringify([route.view, route.id, whose().user]);
  return html`
    <button class="skip" onClick=${() => main.current.focus()}>Skip to the content</button>
    <aside class="sidebar">
      <div class="brand"><img src="/static/logo.svg" alt="" width="26" height="26" />vividmemory</div>
      ${store && html`<${Switchers} store=${store} route=${route} />`}
      <nav aria-label="Views">${Object.entries(VIEWS).map(item)}</nav>
      <${Theme} />
    </aside>
    <main class="stack" ref=${main} tabindex="-1">
      ${
        store
          ? html`<${Store.Provider} value=${store}><${Page} key=${key} route=${route} /><//>`
          : html`<${Loaded} state=${state} />`
      }
    </main>`;
}

addEventListener("keydown", (event) => {
  const search = document.querySelector("[data-search]");
  if (event.key === "/" && search && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    search.focus();
  }
});

render(html`<${App} />`, document.getElementById("app"));
