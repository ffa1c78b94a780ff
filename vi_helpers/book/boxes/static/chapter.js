// A chapter's questions, from its data in page_data.py.

import { isPython, sourceOf } from "./cells.js";
import { Question } from "./question.js";

export function chapterWork({ slots, code, ...chapter }) {
  const work = { ...chapter };

  /** The cells of code above this one, as they will be in the download. */
  function cellsAbove(slot) {
    const above = code.slice(0, code.findIndex(({ id }) => id === slot.id));
    return above.map(({ id, source }) => {
      const answer = work.questions.find((each) => each.slot.id === id && !each.isBlank);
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
    return { task: "read exercise", key, worth, text: this.text.trim() };
  }

  const requests = (slot) => (slot.kind === "written" ? {} : { toCheck, toRead });
  work.questions = slots.map((slot) => new Question(work, slot, requests(slot)));
  return work;
}
