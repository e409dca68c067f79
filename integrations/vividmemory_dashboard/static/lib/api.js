import { useEffect, useState } from "./preact.js";
import { query, whose } from "./router.js";

const POLL_MS = 5000;

// The token leaves the address bar, and is kept for reloads and new tabs. It dies with the server.
const given = new URLSearchParams(location.search).get("token");
if (given) history.replaceState(null, "", location.pathname + location.hash);

export async function request(method, path, { params, body, signal } = {}) {
  const response = await fetch(`/api${path}${query({ ...whose(), ...params })}`, {
    method,
    signal,
    body: body && JSON.stringify(body),
    headers: {
      Authorization: `Bearer ${given || localStorage.getItem("token")}`,
      "Content-Type": "application/json",
    },
  }).catch(() => {
    throw new Error("The dashboard does not answer. Is its command still running?");
  });
  if (!response.ok) {
    const unexpected = { error: "The dashboard failed. Its command's output says why." };
    const { error } = await response.json().catch(() => unexpected);
    throw Object.assign(new Error(error), { status: response.status });
  }
  if (given) localStorage.setItem("token", given); // only now: a wrong one must not replace it
  return response;
}

export const call = async (...args) => (await request(...args)).json();

export const refresh = () => dispatchEvent(new Event("stale"));

/** A write, after which all that is shown is read again. */
export async function change(method, path, body, params) {
  const result = await call(method, path, { body, params });
  refresh();
  return result;
}

/**
 * A route's answer. The last one stays while the next loads. A `live` one is asked for again every
 * few seconds, so that the agent's writes show up, but never while somebody types or selects.
 */
export function useData(path, { params, body, live = true } = {}) {
  const [state, setState] = useState({});
  const key = JSON.stringify([path, params, body, whose()]);
  useEffect(() => {
    if (!path) return;
    let pending;
    const load = async () => {
      pending?.abort();
      const { signal } = (pending = new AbortController());
      const outcome = await call(body ? "POST" : "GET", path, { params, body, signal }).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (signal.aborted) return;
      pending = null;
      setState({ ...outcome, key });
    };
    const poll = () => {
      const isBusy = pending || document.querySelector("dialog[open], form.editing, .row.chosen");
      if (live && !isBusy && !document.hidden) load();
    };
    const timer = setInterval(poll, POLL_MS);
    addEventListener("stale", load);
    addEventListener("focus", poll);
    load();
    return () => {
      pending?.abort();
      clearInterval(timer);
      removeEventListener("stale", load);
      removeEventListener("focus", poll);
    };
  }, [key]);
  return { ...state, loading: state.key !== key };
}
