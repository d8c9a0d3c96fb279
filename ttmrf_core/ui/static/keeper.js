// Keeps the student's work in this browser's storage, and the session's copy up to date.
// A cell is [time, text] under a key of its own, so two tabs never overwrite each other's other work.

import { element } from "./dom.js";

const PREFIX = "ttmrf.work.1:";
const unsaved = new Map(); // what the storage has refused
const warning = element(
  "div",
  { className: "ttmrf-unsaved", role: "alert" },
  "This browser will not store your work: its storage is full or switched off. Download your work before you leave.",
);
let session = null; // { component, stamps, due }

/** Fires "change" when cells may have changed by other means than typing. */
export const cells = new EventTarget();

export function render(component, { cells: written, stamps, due }) {
  for (const [key, cell] of Object.entries(written)) if (cell[0] > (read(key)?.[0] ?? -1)) store(key, cell);
  cells.dispatchEvent(new Event("change"));
  if (!stamps) return;
  session = { component, stamps, due };
  send();
}

export function read(key) {
  try {
    const cell = unsaved.get(key) ?? JSON.parse(localStorage.getItem(PREFIX + key));
    return Number.isSafeInteger(cell?.[0]) && typeof cell[1] === "string" ? cell.slice(0, 2) : null;
  } catch {
    return null;
  }
}

export function write(key, text) {
  store(key, [Math.max(Date.now(), (read(key)?.[0] ?? 0) + 1), text]);
}

/** Send the session the cells that it lacks. Each of its runs calls this again, so a lost message is repeated. */
export function send() {
  if (!session?.component.parentElement.isConnected) return;
  const later = keys()
    .map((key) => [key, read(key)])
    .filter(([key, cell]) => cell && cell[0] > (session.stamps[key] ?? -1));
  if (later.length > 0 || session.due) session.component.setTriggerValue("cells", Object.fromEntries(later));
}

function keys() {
  try {
    const stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return [...stored.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()];
  } catch {
    return [...unsaved.keys()];
  }
}

function store(key, cell) {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(cell));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, cell);
  }
  if (unsaved.size > 0) document.body.append(warning);
  else warning.remove();
}

addEventListener("storage", () => {
  cells.dispatchEvent(new Event("change"));
  send();
});
