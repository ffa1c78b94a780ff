// The page that checks any derivation.

import { box } from "./box.js";
import { element } from "./element.js";
import { Question } from "./question.js";
import * as store from "./store.js";

const listed = (text, between) => text.split(between).map((each) => each.trim()).filter(Boolean);

export function stepChecker(edition) {
  // A link brings a derivation to start from. That has its own place, beside the reader's own.
  const link = new URLSearchParams(location.search);
  const work = { name: `check ${link}`, edition, questions: [] };
  const slot = (key) => ({ key, stub: link.get(key) ?? "" });
  const [given, constant] = ["given", "constant"].map((key) => new Question(work, slot(key)));
  const request = () => ({ text: steps.text, given: listed(given.text, "\n") });
  const steps = new Question(work, { ...slot("steps"), kind: "derivation", label: "Your derivation" }, {
    toCheck: () => ({ task: "check steps", ...request(), constant_in: listed(constant.text, ",") }),
    toRead: () => ({ task: "read steps", ...request() }),
  });
  work.questions.push(steps);
  return element(
    "div",
    {},
    field(given, "textarea", "What is given, one to a line, such as s > 0 or z ~ N(m, s^2)"),
    field(constant, "input", "If you write + const or ∝, the names that it is free of, such as y_1, y_2"),
    box(steps),
  );
}

function field(question, tag, label) {
  const input = element(tag, { autocapitalize: "off", autocomplete: "off", spellcheck: false });
  input.addEventListener("input", () => (question.text = input.value));
  store.watch(() => {
    if (input.value !== question.text) input.value = question.text;
  });
  return element("label", { class: "vi-field" }, label, input);
}
