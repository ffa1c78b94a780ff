// The points of one notebook, with the buttons that download it and open it again.

import { isPython } from "./cells.js";
import { button, counted, element, say } from "./element.js";
import { answersIn, withAnswers } from "./notebook.js";
import { python } from "./python.js";
import * as store from "./store.js";

const LARGEST_FILE = 50; // megabytes
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const short = (number) => Number(number.toFixed(2));

/** `page` is where the boxes are, if they are not on this one. */
export function workPanel(work, page = "") {
  const questions = work.questions.filter(({ slot }) => slot.worth);
  const total = element("p", { class: "vi-total" });
  const news = element("p", { class: "vi-state", role: "status" });
  const checkAll = button("Check all my answers", () => checkEach(questions, news));
  const download = button("Download my notebook", () => say(news, downloaded(work)));
  download.className = "vi-main";
  store.watch(() => say(total, summary(questions)));
  const buttons = element("div", { class: "vi-buttons" }, download, checkAll, ...opener(work, news));
  const kept = "Your answers are kept only in this browser. Download them to hand in or to keep.";
  const help = element("p", { class: "vi-help" }, kept);
  return element("div", { class: "vi-points" }, total, table(questions, page), buttons, news, help);
}

/** Null where they are not known here. */
function pointsOf(question) {
  if (question.isBlank) return 0;
  return question.toCheck && question.isUpToDate ? question.verdict.points : null;
}

function stateOf(question) {
  if (question.isBlank) return "○ Not attempted";
  if (!question.toCheck) return "✎ Written";
  return question.isUpToDate ? question.verdict.heading : "… Not checked yet";
}

function summary(questions) {
  const counting = questions.filter(({ slot }) => !slot.optional);
  const checked = counting.filter((each) => each.toCheck);
  const worth = (some) => short(sum(some.map(({ slot }) => slot.worth)));
  const unknown = worth(checked.filter((each) => pointsOf(each) === null));
  const written = worth(counting.filter((each) => !each.toCheck));
  const earned = short(sum(checked.map(pointsOf)));
  const sentences = [
    `${earned} of ${worth(checked)} checked points${unknown ? `, with ${unknown} not known` : ""}.`,
    written && `Written answers can add up to ${written}, once they are marked.`,
    checked.some(mayRise) && "A marker will look at some of your working, and may give it more.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function mayRise(question) {
  if (question.isBlank || !question.isUpToDate) return false;
  const hasWords = question.working && !question.working.isBlank;
  return question.verdict.forMarker || (hasWords && question.verdict.status !== "correct");
}

function table(questions, page) {
  const rows = questions.map((question) => {
    const { key, label, worth, optional } = question.slot;
    const link = element("a", { href: `${page}#answer-${key}` }, label);
    const [state, points] = [element("td"), element("td")];
    store.watch(() => {
      const earned = pointsOf(question);
      say(state, stateOf(question));
      say(points, optional ? "optional" : `${earned === null ? "–" : short(earned)} / ${worth}`);
    });
    return element("tr", {}, element("th", { scope: "row" }, link), state, points);
  });
  const heads = ["Question", "Verdict", "Points"].map((text) => element("th", { scope: "col" }, text));
  return element("table", {}, element("tr", {}, ...heads), ...rows);
}

async function checkEach(questions, news) {
  const failures = [];
  for (const question of questions) {
    if (!question.isUnchecked || question.isChecking) continue;
    say(news, `Checking ${question.slot.label}…`);
    if (await question.check()) continue;
    failures.push(`${question.slot.label}: ${question.failure}`);
    if (!python.hasLoaded) break;
  }
  say(news, failures.join(" ") || summary(questions));
}

function downloaded(work) {
  const file = new Blob([withAnswers(work)], { type: "application/x-ipynb+json" });
  const address = URL.createObjectURL(file);
  element("a", { href: address, download: `${work.name}.ipynb` }).click();
  return `Look for ${work.name}.ipynb among your downloads. That is the file to hand in.`;
}

function opener(work, news) {
  const input = element("input", { type: "file", hidden: "" });
  input.addEventListener("change", async () => {
    const [file] = input.files;
    try {
      if (file.size > LARGEST_FILE * 1e6) throw new Error(`It is over ${LARGEST_FILE} MB.`);
      say(news, await opened(answersIn(await file.text(), work), work, news));
    } catch (error) {
      say(news, `${file.name} was not opened. ${error.message}`);
    }
    input.value = "";
  });
  return [button("Open my notebook", () => input.click()), input];
}

/** Code from a file is never run until the reader asks. */
async function opened({ answers, left }, work, news) {
  const isReplaced = ([question, text]) => !question.isBlank && question.text.trim() !== text;
  const replaced = [...answers].filter(isReplaced).map(([question]) => question.slot.label);
  if (replaced.length && !confirm(`Replace what you have here for ${replaced.join("; ")}?`)) {
    throw new Error("Your answers here are unchanged.");
  }
  for (const [question, text] of answers) question.text = text;
  const asText = work.questions.filter(({ slot, text }) => !isPython(slot, text));
  await checkEach(asText, news);
  const sentences = [
    `Restored ${counted(answers.size, "answer")}.`,
    work.questions.some((each) => each.isUnchecked) && "To check the rest, press Check all my answers.",
    left.length &&
      `A download from here will not have ${counted(left.length, "other cell")} of that file, such ` +
        `as “${left[0]}”, nor any picture. If an answer needs code from one, copy it into the box.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
