// The box in which one question is answered.

import { button, counted, element, say } from "./element.js";
import { python } from "./python.js";
import * as store from "./store.js";
import { message, prose, reading } from "./typeset.js";

const PAUSE = 250; // milliseconds without a key, before what was typed is typeset
const HELP = {
  formula: "Type only the result, plainly or in LaTeX, as in (x - m)^2/2, [1, 2] or [[1, 0], [0, 2]].",
  part: "Type the result, or a chain of steps that ends with it, plainly or in LaTeX.",
  derivation: "Type one step on each line, plainly or in LaTeX.",
  code: "Write Python. Indent with spaces.",
  written: "Write in words, with any formulas between dollar signs. Your instructor marks this.",
  working: "Write in words, with any formulas between dollar signs. A marker may read this.",
};
const LOADING = "Loading Python. The first time, this is a download of about 20 MB…";
const OUT_OF_DATE = "This verdict is out of date. Press Check for a new one.";
let nBoxes = 0;

export function box(question) {
  const { label, kind, worth, optional } = question.slot;
  const points = optional ? "optional" : worth && counted(worth, "point");
  const legend = element("legend", {}, label, points && element("small", {}, ` (${points})`));
  const made = element("fieldset", { class: `vi-answer vi-${kind}` }, legend);
  made.id = `answer-${question.slot.key}`;
  made.append(...(kind === "choice" ? letters(question) : [...field(question), preview(question)]));

  const warning = element("p", { class: "vi-warning" });
  const hints = element("div", { role: "status" });
  const buttons = element("div", { class: "vi-buttons" });
  if (question.toCheck) buttons.append(checkButton(question));
  if (question.slot.hints?.length) buttons.append(hintButton(question.slot.hints, hints));
  made.append(warning, buttons, ...(question.toCheck ? outcome(question) : []), hints);
  made.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.shiftKey || !question.toCheck) return;
    event.preventDefault();
    if (!question.isChecking) question.checkWithLaterOnes();
  });
  store.watch(() => say(warning, store.warning()));
  return made;
}

function letters(question) {
  const name = `letters-${++nBoxes}`;
  return question.slot.options.map((letter) => {
    const radio = element("input", { type: "radio", name, value: letter });
    radio.addEventListener("change", () => (question.text = letter));
    store.watch(() => (radio.checked = question.text === letter));
    return element("label", { class: "vi-letter" }, radio, letter);
  });
}

function field(question) {
  const { kind, label } = question.slot;
  const keys = question.toCheck ? " Shift+Enter checks it." : "";
  const help = element("p", { class: "vi-help", id: `help-${++nBoxes}` }, HELP[kind] + keys);
  const area = element("textarea", { "aria-label": label, "aria-describedby": help.id });
  area.autocomplete = "off"; // or a reload could put back older text than the store has
  if (question.toCheck) {
    Object.assign(area, { spellcheck: false, autocapitalize: "off", autocorrect: false });
  }
  if (kind === "code") area.addEventListener("keydown", keepIndent);
  area.addEventListener("input", () => (question.text = area.value));
  store.watch(() => {
    if (area.value !== question.text) area.value = question.text;
    area.rows = area.value.split("\n").length + (["formula", "part"].includes(kind) ? 0 : 2);
  });
  return [help, area];
}

/** Tab is left alone, so that it always leads out of the box. */
function keepIndent(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  const line = event.target.value.slice(0, event.target.selectionStart).split("\n").at(-1);
  const indent = line.match(/^ */)[0] + (line.endsWith(":") ? "    " : "");
  document.execCommand("insertText", false, `\n${indent}`); // which can be undone, as typing can
}

/** Words are always typeset. A formula is as it is typed, until a verdict shows it instead. */
function preview(question) {
  const made = element("div", { class: "vi-preview" });
  let [shownText, timer] = [question.toCheck ? question.text : null, 0];

  async function read(text) {
    const request = question.isBlank ? null : question.toRead?.();
    if (request && !python.isReady) made.replaceChildren(message(LOADING));
    const failure = (error) => ({ message: error.message });
    const reply = request ? await python.ask(request).catch(failure) : {};
    if (text === question.text) made.replaceChildren(...reading(reply));
  }

  store.watch(() => {
    const text = question.text;
    if (question.toCheck) made.hidden = question.isChecking || question.isUpToDate;
    if (text === shownText) return;
    shownText = text;
    clearTimeout(timer);
    const isTypedHere = made.parentElement?.contains(document.activeElement) && document.hasFocus();
    if (!question.toCheck) made.replaceChildren(/[$\\*`]/.test(text) ? prose(text) : "");
    else if (isTypedHere) timer = setTimeout(() => made.hidden || read(text), PAUSE);
    else made.replaceChildren();
  });
  return made;
}

function checkButton(question) {
  const made = button("Check", ({ detail: nClicks }) => {
    if (nClicks > 1) return;
    return question.isChecking ? python.stop() : question.checkWithLaterOnes();
  });
  made.className = "vi-main";
  store.watch(() => say(made, question.isChecking ? "Stop" : "Check"));
  return made;
}

function hintButton(hints, place) {
  const made = button("Hint", () => {
    const number = place.children.length + 1;
    if (number > hints.length) return;
    const heading = element("b", {}, `Hint ${number} of ${hints.length}`);
    place.append(element("div", { class: "vi-verdict" }, heading, message(hints[number - 1])));
    say(made, number < hints.length ? "Next hint" : "No more hints");
  });
  return made;
}

function outcome(question) {
  const state = element("p", { class: "vi-state", role: "status" });
  const place = element("div", { class: "vi-outcome", role: "status" });
  let shown = "null";
  store.watch(() => {
    const verdict = question.isChecking ? null : question.verdict;
    const isOld = Boolean(verdict) && !question.isUpToDate;
    const busy = question.isChecking && (python.isReady ? "Checking…" : LOADING);
    say(state, busy || question.failure || (isOld ? OUT_OF_DATE : ""));
    place.classList.toggle("vi-old", isOld);
    if (JSON.stringify(verdict) === shown) return;
    shown = JSON.stringify(verdict);
    place.replaceChildren(verdict ? verdictPanel(verdict) : "");
  });
  return [state, place];
}

function verdictPanel(verdict) {
  const attributes = { class: "vi-verdict", "data-status": verdict.status };
  return element("div", attributes, element("b", {}, verdict.heading), ...reading(verdict));
}
