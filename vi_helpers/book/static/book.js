// Typesets a page's formulas, lets the keyboard scroll what is too wide, and keeps solutions out
// of the search results.

/* global renderMathInElement, Search */

const DELIMITERS = [
  { left: "\\[", right: "\\]", display: true },
  { left: "\\(", right: "\\)", display: false },
];
const INLINE = "article .math:not(.vi-display)";
const SCROLLERS = ".math, pre, .pst-scrollable-table-container, .output, .vi-panel";

function typeset() {
  const options = { delimiters: DELIMITERS, ignoredClasses: ["mathjax_ignore"], strict: false };
  for (const element of document.querySelectorAll(".math, .cell_output")) {
    renderMathInElement(element, options);
  }
}

// A browser would begin a line with the comma that follows a formula.
function keepWithPunctuation(formula) {
  const after = formula.nextSibling;
  const signs = after?.nodeValue?.match(/^[.,:;?!)]+/);
  if (!signs) return;
  const both = Object.assign(document.createElement("span"), { className: "vi-unbroken" });
  after.splitText(signs[0].length);
  formula.before(both);
  both.append(formula, after);
  for (const piece of formula.querySelectorAll(".katex-html > :not(:first-child)")) {
    piece.before(document.createElement("wbr"));
  }
}

function letKeysScroll(element) {
  if (element.scrollWidth > element.clientWidth) element.tabIndex = 0;
  else element.removeAttribute("tabindex");
}

// A formula within a line can break only at some signs. If a piece is too wide, it scrolls.
function fitInline(formula) {
  const room = formula.parentElement.closest("p, li, div").clientWidth;
  const pieces = [...formula.querySelectorAll(".katex-html > *")];
  formula.classList.toggle("vi-wide", pieces.some((piece) => piece.offsetWidth > room));
}

function fit() {
  document.querySelectorAll(INLINE).forEach(fitInline);
  document.querySelector("main").querySelectorAll(SCROLLERS).forEach(letKeysScroll);
}

// Sphinx quotes each page that it finds, from the page's own HTML.
function quoteNoSolutions() {
  const asText = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    page.querySelectorAll(".no-search, .onlyprint, summary").forEach((part) => part.remove());
    page.querySelectorAll(".math").forEach((formula) => formula.replaceWith("…"));
    return asText(page.documentElement.outerHTML, anchor);
  };
}

// These verdicts are part of the text, and no news to a screen reader.
for (const stored of document.querySelectorAll(".vi-panel [role=alert]")) {
  ["role", "aria-live"].forEach((name) => stored.removeAttribute(name));
}
typeset();
document.querySelectorAll(INLINE).forEach(keepWithPunctuation);
if (typeof Search !== "undefined") quoteNoSolutions();
new ResizeObserver(() => requestAnimationFrame(fit)).observe(document.querySelector("main"));
document.fonts.addEventListener("loadingdone", fit);
