// A chapter's questions, from its data in page_data.py.

import { isPython, sourceOf, unquoted } from "./cells.js";
import { Question } from "./question.js";

export function chapterWork({ slots, code, ...chapter }) {
  const work = { ...chapter };

  /** Text that no code names is left out, so that changing it puts no verdict out of date. */
  function answersThatCodeMayUse() {
    const given = work.questions.filter((each) => each.toCheck && !each.isBlank);
    const inPython = given.filter(({ slot, text }) => isPython(slot, text));
    const words = new Set(inPython.flatMap(({ text }) => text.split(/\W+/)));
    return given.filter((each) => inPython.includes(each) || words.has(each.slot.name));
  }

  /** The cells of code above this one, as they will be in the download. */
  function cellsAbove(slot) {
    const answers = answersThatCodeMayUse();
    const above = code.slice(0, code.findIndex(({ id }) => id === slot.id));
    return above.map(({ id, source }) => {
      const answer = answers.find((each) => each.slot.id === id);
      return { source: answer ? sourceOf(answer.slot, answer.text) : source, isAnswer: !!answer };
    });
  }

  function toCheck() {
    const { key, worth } = this.slot;
    const source = sourceOf(this.slot, this.text);
    const above = isPython(this.slot, this.text) ? cellsAbove(this.slot) : [];
    return { task: "check exercise", key, worth, source, above };
  }

  function toRead() {
    const { key, worth } = this.slot;
    if (isPython(this.slot, this.text)) return null;
    return { task: "read exercise", key, worth, text: unquoted(this.text) };
  }

  const requests = (slot) => (slot.kind === "written" ? {} : { toCheck, toRead });
  work.questions = slots.map((slot) => new Question(work, slot, requests(slot)));
  return work;
}
