// Problems that are drawn: an assignment's sheet, and the page for practice.

import { box } from "./box.js";
import { unquoted } from "./cells.js";
import { button, element, say } from "./element.js";
import { python } from "./python.js";
import { Question } from "./question.js";
import * as store from "./store.js";
import { prose } from "./typeset.js";
import { workPanel } from "./work.js";

const DRAWING = "Drawing. The first time, this downloads Python, which is about 20 MB…";
const RULES = {
  id: "These problems are drawn for you from your student id. Type it as the class list has it.",
  follows: "A part that is right for your own earlier answers earns its marks, even if those were wrong.",
  working: "Show your working for every part, as a chain of steps or in words. An answer alone earns a fifth.",
  withheld: "Check shows how your answer was read. You will learn whether it is right when it is graded.",
};

/** Adds a question for each part that counts. `which` says which problem it is, as for Python. */
function addParts(work, number, points, which) {
  const parts = Object.keys(points).filter((letter) => points[letter]).map((letter) => {
    const [name, worth] = [`part_${number}${letter}`, points[letter]];
    const label = `Problem ${number} (${letter})`;
    const slot = { key: `problems.${name}`, kind: "part", id: name, name, letter, label, worth };
    return new Question(work, slot, { toCheck, toRead });
  });

  function toCheck() {
    const soFar = parts.slice(0, parts.indexOf(this) + 1);
    const answers = Object.fromEntries(soFar.map(({ slot, text }) => [slot.letter, unquoted(text)]));
    return { task: "check part", which: which(), worth: this.slot.worth, answers };
  }

  function toRead() {
    return { task: "read part", which: which(), letter: this.slot.letter, text: unquoted(this.text) };
  }

  work.questions.push(...parts);
  return parts;
}

function addWorking(work, part) {
  const { name, letter, label } = part.slot;
  const [id, heading] = [`working-${name}`, `**Working for (${letter})**`];
  const slot = { key: id, kind: "working", id, above: name, heading, advice: work.advice };
  part.working = new Question(work, { ...slot, label: `Working for ${label}` });
  work.questions.push(part.working);
}

/** A problem's text is kept, so that coming back to it needs no Python. */
async function drawn(work, number, request) {
  const [name, basis] = [`problem ${work.name} ${number}`, work.edition + JSON.stringify(request)];
  const kept = JSON.parse(store.load(name));
  if (kept?.basis === basis) return kept;
  const problem = await python.ask({ task: "draw problem", ...request });
  store.save(name, JSON.stringify({ ...problem, basis }));
  return problem;
}

function folded(summary, content, isOpen = false) {
  const made = element("details", {}, element("summary", {}, summary), content);
  made.open = isOpen;
  return made;
}

function shownProblem(problem, number, parts, asksForWorking) {
  const heading = element("h2", {}, `Problem ${number}: ${problem.title}`);
  const made = element("section", {}, heading, prose(problem.setting));
  for (const { letter, question, hints, solution } of problem.parts) {
    made.append(prose(question));
    const part = parts.find(({ slot }) => slot.letter === letter);
    if (!part) continue;
    part.slot.hints = hints;
    made.append(box(part));
    if (part.working) {
      const isOpen = asksForWorking || !part.working.isBlank;
      made.append(folded(`Working for (${letter}), in words`, box(part.working), isOpen));
    }
    if (solution) made.append(folded(`Solution of (${letter})`, prose(solution)));
  }
  return made;
}

/** A form whose `draw` gives the problems to show below it. Only the latest draw is shown. */
function drawingForm(controls, label, draw) {
  const submit = element("button", { class: "vi-main" }, label);
  const form = element("form", { class: "vi-buttons" }, ...controls, submit);
  const [state, place] = [element("p", { class: "vi-state", role: "status" }), element("div")];
  let nDraws = 0;

  async function show() {
    const mine = ++nDraws;
    place.replaceChildren();
    say(state, python.isReady ? "Drawing…" : DRAWING);
    const failure = (error) => ({ failure: error.message });
    const outcome = await draw().then((problems) => ({ problems }), failure);
    if (mine !== nDraws) return;
    place.replaceChildren(...(outcome.problems ?? []));
    say(state, outcome.failure ?? "");
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    show();
  });
  return { elements: [form, state, place], show };
}

export function sheet({ terms, problems, ...notebook }) {
  const work = { ...notebook, questions: [] };
  const idSlot = { key: "student_id", kind: "id", id: "student-id", name: "student_id" };
  const id = new Question(work, { ...idSlot, label: "your id" });
  work.questions.push(id);
  const all = problems.map(({ family, points }, place) => {
    const which = () => ({ family, student_id: id.text, ...terms });
    const parts = addParts(work, place + 1, points, which);
    parts.forEach((part) => addWorking(work, part));
    return { number: place + 1, points, which, parts };
  });

  // The grader reads an id from one line of the notebook, between quotes.
  const allowed = { pattern: String.raw`[^"\\]*[^"\\.\s][^"\\]*`, maxlength: 100, required: "" };
  const input = element("input", { ...allowed, autocapitalize: "off", spellcheck: false });
  let shownId = "";

  async function draw() {
    const typed = input.value.trim();
    const hasAnswers = work.questions.some((each) => each !== id && !each.isBlank);
    const isAnother = !id.isBlank && typed !== id.text && hasAnswers;
    const keeps = isAnother && !confirm("Another id may draw other problems. Change it?");
    input.value = shownId = keeps ? id.text : typed;
    id.text = shownId;
    const shown = all.map(async ({ number, points, which, parts }) => {
      const problem = await drawn(work, number, { which: which(), points });
      return shownProblem(problem, number, parts, terms.working);
    });
    return Promise.all(shown);
  }

  const controls = [element("label", {}, "Your student id ", input)];
  const { elements, show } = drawingForm(controls, "Show my problems", draw);
  store.watch(() => {
    if (id.text === shownId) return; // it may have come from a file, or from another tab
    input.value = id.text;
    show();
  });
  const rules = [RULES.id, RULES.follows, terms.working && RULES.working, !terms.verdicts && RULES.withheld];
  const opening = [element("h2", {}, "Your problems"), element("p", {}, rules.filter(Boolean).join(" "))];
  const closing = [element("h2", {}, "Handing in your problems"), workPanel(work)];
  return element("div", {}, ...opening, ...elements, ...closing);
}

export function practice({ chapters, edition }) {
  const menu = element("select");
  for (const { notebook, prefix, families } of chapters) {
    const add = (value, words) => menu.append(element("option", { value }, words.replaceAll("_", " ")));
    add(prefix, notebook);
    if (families.length > 1) families.forEach((name) => add(name, `${notebook}: ${name.split(".")[1]}`));
  }
  const input = element("input", { type: "number", min: 0, max: 1e15, required: "", value: 1 });

  async function draw() {
    const which = { family: menu.value, number: input.valueAsNumber };
    history.replaceState(null, "", `?${new URLSearchParams(which)}`);
    const work = { name: `practice ${which.family} ${which.number}`, edition, questions: [] };
    const problem = await python.ask({ task: "draw problem", which });
    const points = Object.fromEntries(problem.parts.map(({ letter, worth }) => [letter, worth]));
    const parts = addParts(work, which.number, points, () => which);
    return [shownProblem(problem, which.number, parts, false)];
  }

  const controls = [element("label", {}, "Chapter ", menu), element("label", {}, "Number ", input)];
  const { elements, show } = drawingForm(controls, "Show the problem", draw);
  const another = button("Pick one at random", () => {
    input.value = 1 + Math.floor(Math.random() * 9999);
    show();
  });
  elements[0].append(another);

  const asked = new URLSearchParams(location.search);
  const names = [...menu.options].map(({ value }) => value);
  const family = [asked.get("family"), asked.get("family")?.split(".")[0]].find((name) => names.includes(name));
  if (family && /^\d{1,15}$/.test(asked.get("number"))) {
    [menu.value, input.value] = [family, asked.get("number")];
    show();
  }
  return element("div", {}, ...elements);
}
