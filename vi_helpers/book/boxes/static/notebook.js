// The reader's answers into a notebook, and out of one. None of this needs Python.

import { answerIn, defines, sourceOf } from "./cells.js";

const joined = (cell) => [cell.source].flat().join("").replaceAll("\r\n", "\n").trim();

export function withAnswers(work) {
  const cells = structuredClone(work.notebook.cells);
  for (const { slot, text } of work.questions.filter((question) => !question.isBlank)) {
    const source = sourceOf(slot, text);
    const cell = cells.find(({ id }) => id === slot.id);
    if (cell) cell.source = source;
    else {
      const place = cells.findIndex(({ id }) => id === slot.above);
      cells.splice(place, 0, { cell_type: "markdown", id: slot.id, metadata: {}, source });
    }
  }
  return `${JSON.stringify({ ...work.notebook, cells }, null, 1)}\n`;
}

/** The `answers` by their question, and the start of each cell with other work or a picture. */
export function answersIn(file, work) {
  const cells = cellsOf(file);
  if (!cells.some(({ source }) => source.includes(work.signature))) {
    throw new Error(`It is not a copy of this ${work.name}.ipynb.`);
  }
  const [answers, used] = [new Map(), new Set()];
  for (const question of work.questions) {
    const cell = cellFor(question.slot, cells);
    const text = cell ? answerIn(question.slot, cell.source) : "";
    const fits = question.slot.kind !== "choice" || question.slot.options.includes(text);
    if (!text || !fits || text === question.slot.stub?.trim()) continue;
    answers.set(question, text);
    used.add(cell);
  }
  const ours = new Set(["", ...work.notebook.cells.map(joined)]);
  const left = cells.filter((cell) => cell.hasPicture || !(used.has(cell) || ours.has(cell.source)));
  return { answers, left: left.map(({ source }) => source.split("\n")[0].slice(0, 40)) };
}

function cellsOf(file) {
  try {
    return JSON.parse(file).cells.map((cell) => ({
      id: cell.id,
      isCode: cell.cell_type === "code",
      source: joined(cell),
      hasPicture: Object.keys(cell.attachments ?? {}).length > 0,
    }));
  } catch {
    throw new Error("It is not a notebook, or it is damaged.");
  }
}

/** As for the grader, an answer is the last one above its check. */
function cellFor(slot, cells) {
  if (slot.kind === "working") return cells.find(({ id }) => id === slot.id);
  if (slot.heading) return cells.find(({ source }) => source.includes(slot.heading));
  const check = cells.findLastIndex(({ source }) => source.includes(`check("${slot.key}"`));
  const above = check < 0 ? cells : cells.slice(0, check + 1);
  return above.findLast(({ isCode, source }) => isCode && defines(slot.name, source));
}
