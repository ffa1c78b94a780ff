// Fills each of the page's placeholders.
//
// question.js  one answer, with its verdict         chapter.js, problems.js, steps.js  make them
// box.js       where it is typed                    work.js      the points, Download and Open
// store.js     where it is kept                     notebook.js  answers into a file, and back
// python.js    who checks it, in worker.js          typeset.js   formulas, Markdown and verdicts

import { box } from "./box.js";
import { chapterWork } from "./chapter.js";
import { element } from "./element.js";
import { practice, sheet } from "./problems.js";
import { stepChecker } from "./steps.js";
import { workPanel } from "./work.js";

async function data(name) {
  const address = new URL(`data/${encodeURIComponent(name)}.json`, import.meta.url);
  const response = await fetch(address, { cache: "no-cache" });
  if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
  return response.json();
}

/** A reader who came from an assignment's page sees the chapter with that assignment's points. */
async function chapterData(name) {
  const asked = new URLSearchParams(location.search).get("assignment");
  const assignment = asked && (await data(`assignment-${asked}`).catch(() => null));
  return assignment?.chapters?.find((each) => each.name === name) ?? data(`notebook-${name}`);
}

async function fillChapter(place) {
  const work = chapterWork(await chapterData(place.dataset.notebook));
  for (const empty of document.querySelectorAll(".vi-box[data-exercise]")) {
    const question = work.questions.find((each) => each.slot.key === empty.dataset.exercise);
    empty.replaceChildren(box(question));
  }
  place.replaceChildren(workPanel(work));
  document.getElementById(location.hash.slice(1))?.scrollIntoView(); // the boxes have moved it
}

async function fillAssignment(place) {
  const assignment = await data(`assignment-${place.dataset.name}`);
  for (const chapter of assignment.chapters) {
    const query = new URLSearchParams({ assignment: place.dataset.name });
    const page = `${encodeURIComponent(chapter.name)}.html?${query}`;
    const link = element("a", { href: page }, "the chapter");
    const todo = ["Answer in ", link, ", which this link opens with the points that count here."];
    place.append(element("h2", {}, chapter.title), element("p", {}, ...todo));
    place.append(workPanel(chapterWork(chapter), page));
  }
  if (assignment.sheet) place.append(sheet(assignment.sheet));
}

const FILLERS = {
  ".vi-work": fillChapter,
  ".vi-assignment": fillAssignment,
  ".vi-practice": async (place) => place.append(practice(await data("families"))),
  ".vi-check-steps": async (place) => place.append(stepChecker((await data("families")).edition)),
};

for (const [selector, fill] of Object.entries(FILLERS)) {
  for (const place of document.querySelectorAll(selector)) {
    fill(place).catch((error) => {
      const why = `The exercises could not be loaded (${error.message}).`;
      for (const empty of [place, ...document.querySelectorAll(".vi-box")]) {
        empty.textContent = `${why} Your answers are safe. Reload the page to try again.`;
      }
    });
  }
}
