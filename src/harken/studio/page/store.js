// The project as the server last described it. The page shows nothing that is not on disk.

import { complain, toast } from "./dom.js";

const watchers = [];
let isFollowing = false;
export let state;

export const watch = (watcher) => watchers.push(watcher);

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams(query)}`;

class Unreachable extends Error {}

export async function request(method, path, query, body) {
  const response = await fetch(address(path, query), { method, body }).catch(() => {
    throw new Unreachable("The studio has stopped. Start it again in the terminal.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The studio failed (${response.status}).`);
}

async function update(...what) {
  const next = await (await request(...what)).json();
  if (!state || next.serial > state.serial) {
    state = next;
    for (const watcher of watchers) watcher(state);
  }
  if (state.training && !isFollowing) followTraining();
  return next;
}

async function followTraining() {
  isFollowing = true;
  try {
    while (state.training) await update("GET", "state", { wait: true });
  } catch (error) {
    complain(error);
  }
  isFollowing = false;
}

export const refresh = () => update("GET", "state").catch(complain);

/** Change the project, and resolve to whether that worked. */
export async function change(method, path, query, body, onError = complain) {
  try {
    const { message } = await update(method, path, query, body);
    if (message) toast(message, path === "undo" ? {} : { button: "Undo", action: undo });
    return true;
  } catch (error) {
    onError(error);
    if (!(error instanceof Unreachable)) refresh();
    return false;
  }
}

/** Add audio from the microphone. It exists nowhere else, so a failure keeps it for another try. */
export function addRecording(to, cut, audio) {
  const again = { isError: true, button: "Try again", action: () => addRecording(to, cut, audio) };
  return change("POST", "takes", { to, cut }, audio, (error) => toast(error.message, again));
}

export const undo = () => change("POST", "undo");

/** Where audio can go: each command, then what must not fire. */
export const destinations = () => [
  ...state.commands,
  { key: state.background.key, label: "Not a command" },
];
