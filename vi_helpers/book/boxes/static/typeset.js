// Formulas, messages, Markdown and verdicts, as elements. Nothing in them can run, link or load.
/* global katex */

import { element } from "./element.js";
import MarkdownIt from "./markdown-it.js";

const MATHS = /^(?:\$\$([^]+?)\$\$|\\\[([^]+?)\\\]|\$((?:\\[^]|[^$\\])+)\$|\\\(([^]+?)\\\))([.,]?)/;
const OPTIONS = { throwOnError: false, strict: false, maxSize: 20, errorColor: "currentColor" };
const ROOMY = String.raw`\def\arraystretch{1.4}\displaystyle`;
const MARKS = { "✓": "true", "✗": "false", "?": "not checked" };

const markdown = new MarkdownIt().disable(["link", "image", "autolink", "heading", "lheading"]);
markdown.inline.ruler.before("escape", "maths", (state, isOnlyLooking) => {
  const found = MATHS.exec(state.src.slice(state.pos, state.posMax));
  if (!found) return false;
  if (!isOnlyLooking) state.push("maths", "", 0).meta = found;
  state.pos += found[0].length;
  return true;
});
markdown.renderer.rules.maths = (tokens, index) => {
  const [, dollars, brackets, dollar, parentheses, stop] = tokens[index].meta;
  const displayed = dollars ?? brackets;
  const options = { ...OPTIONS, displayMode: Boolean(displayed) };
  const latex = (displayed ?? dollar ?? parentheses) + stop; // or a line could start with a comma
  const html = katex.renderToString(latex, options);
  return displayed ? `<span class="vi-wide" tabindex="0">${html}</span>` : html;
};

export function prose(text) {
  const made = element("div", { class: "vi-prose" });
  // A display goes on one line, or a row of it that starts with a minus would start a list.
  const joined = text.replace(/\$\$[^]+?\$\$/g, (display) => display.replaceAll("\n", " "));
  made.innerHTML = markdown.render(joined); // which leaves any HTML in it as text
  return made;
}

/** One of the checker's own, with `backticks` set as code. */
export function message(text) {
  const pieces = String(text).split(/`([^`]+)`/);
  const shown = pieces.map((piece, place) => (place % 2 ? element("code", {}, piece) : piece));
  return element("p", { class: "vi-message" }, ...shown);
}

function formula(latex) {
  const made = element("span");
  katex.render(`${ROOMY} ${latex}`, made, OPTIONS);
  return made;
}

function stepRow({ line, text, latex, mark }) {
  const meaning = MARKS[mark] ? { role: "img", "aria-label": MARKS[mark] } : {};
  const cells = [line, latex ? formula(latex) : element("code", {}, text)];
  cells.push(element("span", { ...meaning, "data-mark": mark }, mark));
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

/** What Python made of an answer: a formula or its steps, and then any message. */
export function reading({ latex, steps, message: text, printed }) {
  const maths = steps?.length ? element("table", {}, ...steps.map(stepRow)) : latex && formula(latex);
  return [
    maths && element("div", { class: "vi-wide", tabindex: 0 }, maths),
    text && message(text),
    printed && element("pre", {}, `Your code printed:\n${printed}`),
  ].filter(Boolean);
}
