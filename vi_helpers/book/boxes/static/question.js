// One answer, with its verdict. A verdict counts only while the request that got it is unchanged.

import { python } from "./python.js";
import * as store from "./store.js";

/** FNV-1a, twice over, since a page that is not served by HTTPS has no hashes of its own. */
function digest(text) {
  let [a, b] = [0x811c9dc5, 0x01000193];
  for (let place = 0; place < text.length; place++) {
    a = Math.imul(a ^ text.charCodeAt(place), 0x01000193);
    b = Math.imul(b ^ a, 0x85ebca6b) ^ (b >>> 13);
  }
  return `${a >>> 0}-${b >>> 0}`;
}

export class Question {
  isChecking = false;
  failure = ""; // why the last check gave no verdict

  /**
   * `work` has the `name` under which answers are kept, an `edition`, and all its `questions`.
   * `toCheck` and `toRead` give the requests for Python, if there are any.
   */
  constructor(work, slot, { toCheck, toRead } = {}) {
    Object.assign(this, { work, slot, toCheck, toRead });
  }

  get text() {
    return store.load(`answer ${this.work.name} ${this.slot.key}`) ?? this.slot.stub ?? "";
  }

  set text(text) {
    this.failure = "";
    store.save(`answer ${this.work.name} ${this.slot.key}`, text);
  }

  get isBlank() {
    return ["", this.slot.stub?.trim()].includes(this.text.trim());
  }

  /** The latest, which may be out of date. An assignment may change what an exercise is worth. */
  get verdict() {
    return JSON.parse(store.load(this.#verdictName));
  }

  get isUpToDate() {
    return this.verdict?.basis === this.#basis;
  }

  get isUnchecked() {
    return Boolean(this.toCheck) && !this.isBlank && !this.isUpToDate;
  }

  get #verdictName() {
    return `verdict ${this.work.name} ${this.slot.key} ${this.slot.worth}`;
  }

  get #basis() {
    return digest(this.work.edition + JSON.stringify(this.toCheck()));
  }

  /** Whether it got a verdict. */
  async check() {
    const checked = { basis: this.#basis, answer: digest(this.text) };
    Object.assign(this, { isChecking: true, failure: "" });
    store.announce();
    try {
      const verdict = await python.ask(this.toCheck());
      store.save(this.#verdictName, JSON.stringify({ ...verdict, ...checked }));
    } catch (error) {
      this.failure = error.message;
    }
    this.isChecking = false;
    store.announce();
    return !this.failure;
  }

  /** A later answer may follow from this one, or call it. */
  async checkWithLaterOnes() {
    if (!(await this.check())) return;
    for (const later of this.work.questions.slice(this.work.questions.indexOf(this) + 1)) {
      const isAsItWas = later.verdict?.answer === digest(later.text);
      if (isAsItWas && later.isUnchecked && !(await later.check())) return;
    }
  }
}
