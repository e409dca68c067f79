// Templates build nodes, never markup, so a stored text can only ever be text.
export * from "../vendor/htm-preact.js";
