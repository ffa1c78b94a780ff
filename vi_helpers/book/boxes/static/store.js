// What the browser keeps for this book. Each answer and each verdict has an entry of its own, so
// one tab cannot overwrite what was typed in another.

const FORMAT = 1;
const PREFIX = `vi-course ${new URL("../../", import.meta.url).pathname} `;
const FULL = "This browser cannot save your answers, because its storage is full or turned off.";
const LATER = "Your answers were saved by a later edition of the book, so this page cannot save.";

const unsaved = new Map();
const changes = new EventTarget();
let trouble = "";

function storage() {
  if (Number(localStorage.getItem(`${PREFIX}format`)) > FORMAT) throw new RangeError(LATER);
  return localStorage;
}

function noteTrouble(error) {
  trouble = error instanceof RangeError ? LATER : FULL;
}

export function load(name) {
  if (unsaved.has(name)) return unsaved.get(name);
  try {
    return storage().getItem(PREFIX + name);
  } catch (error) {
    noteTrouble(error);
    return null;
  }
}

export function save(name, text) {
  try {
    storage().setItem(`${PREFIX}format`, FORMAT);
    storage().setItem(PREFIX + name, text);
    unsaved.delete(name);
  } catch (error) {
    noteTrouble(error);
    unsaved.set(name, text);
  }
  announce();
}

/** Why what is typed will not outlast this page, or "". */
export function warning() {
  return trouble && `${trouble} Download your notebook before you leave.`;
}

export function announce() {
  changes.dispatchEvent(new Event("change"));
}

/** Calls `show` now, and whenever anything changes, in this tab or in another. */
export function watch(show) {
  changes.addEventListener("change", show);
  show();
}

for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, announce);
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
