// The address holds all that a view shows, as in #/browse?user=ana&tier=hot.
import { useEffect, useState } from "./preact.js";

const WHOSE = ["user", "workspace", "session"];
const KEEP_FILTERS = ["browse", "facts"];
const lastFilters = new Map();

const placeOf = (view, params) => JSON.stringify([view, ...WHOSE.map((name) => params[name])]);

export function current() {
  const url = new URL(`${location.origin}/${location.hash.replace(/^#\/*/, "")}`);
  const [, view, id] = url.pathname.split("/");
  const params = Object.fromEntries(url.searchParams);
  if (KEEP_FILTERS.includes(view)) lastFilters.set(placeOf(view, params), params);
  return { view: view || "profile", id, params };
}

export function query(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The user, workspace and session, which every link and every request carries along. */
export function whose() {
  const { params } = current();
  return Object.fromEntries(WHOSE.map((name) => [name, params[name]]));
}

/** Without `params`, a list is returned to as it was left. */
export const link = (path, params = lastFilters.get(placeOf(path, whose()))) =>
  `#/${path}${query({ ...whose(), ...params })}`;

export function go(path, params, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(path, params));
  dispatchEvent(new Event("hashchange"));
}

/** Change some parameters of this view. */
export function amend(changes, options) {
  const { view, id, params } = current();
  go(id ? `${view}/${id}` : view, { ...params, ...changes }, options);
}

// The browser restores a scroll position too early: before the view has its data.
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  if (target.closest("a[href]")) history.replaceState({ scrollY }, "");
});

/** After Back, return to where the link was followed from. */
export function resumeScroll() {
  if (!history.state) return;
  scrollTo(0, history.state.scrollY);
  history.replaceState(null, "");
}

export function useRoute() {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
