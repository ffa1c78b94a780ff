// Gives a lecture its Present button. That lays the notebook's cells out as a deck over JupyterLab.
// What they show is borrowed and not copied, so widgets and links stay live. Nothing is saved.
/* global Presenter */
/* exported Lecture */
class Lecture {
  static adopt(script, css) {
    const panel = script.closest(".jp-NotebookPanel");
    if (!panel) return;
    document.querySelector("#vi-deck-style")?.remove();
    document.head.append(element("style", { id: "vi-deck-style", textContent: css }));
    panel.viLecture ??= new Lecture(panel); // the set-up cell may be run again
  }

  constructor(panel) {
    Object.assign(this, { panel, laidOut: [], borrowed: [], titles: [] });
    this.scroller = panel.querySelector(".jp-WindowedPanel-outer");
    const title = "Toggle Deck: present from the slide that is in view";
    this.button = element("button", { className: "vi-present", textContent: "▶ Present", title });
    this.button.onclick = () => this.present();
    panel.append(this.button);
    this.changes = new MutationObserver(() => this.keepUp());
    panel.addEventListener("click", (event) => this.replaceToggleDeck(event), true);
    panel.addEventListener("focusin", () => this.comeBack());
  }

  async present() {
    if (this.presenter || this.button.disabled) return;
    const [first, away] = [this.cellToStartAt(), this.away];
    this.away = null;
    this.button.disabled = true;
    this.cells = await this.everyCell();
    // A cell that is still being drawn looks like one that is being edited.
    for (let tries = 0; tries < 20 && this.obstacle(); tries++) await redrawn();
    this.button.disabled = false;
    if (this.obstacle()) return alert(this.obstacle());

    this.deck = element("div", { id: "vi-deck" });
    this.addNewCells();
    this.deck.addEventListener("click", (event) => this.followLink(event), true);
    document.body.append(this.deck);
    this.presenter = new Presenter(this.deck, { onLeave: (place) => this.leave(place) });
    shell().inert = true; // or a key that is pressed by mistake could edit the notebook
    const place = this.titles.findLastIndex((title) => indexOf(title) <= first);
    this.presenter.start(...(away ?? [place]));
    if (!away) this.presenter.fillScreen();
    for (const node of [this.scroller, ...this.cells]) {
      this.changes.observe(node, { childList: true, subtree: true });
    }
  }

  obstacle() {
    const cells = this.knownCells();
    if (cells.some((cell) => cell.matches(".jp-MarkdownCell:not(.jp-mod-rendered)"))) {
      return "A cell is being edited. Choose Run ▸ Render All Markdown Cells first.";
    }
    return cells.some(isTitle) ? "" : "Each slide starts with a heading, as in ## Title.";
  }

  // The selected cell if it is in view, or else the first title that is. Run All selects the last
  // cell, which stands for the first.
  cellToStartAt() {
    const view = this.scroller.getBoundingClientRect();
    const cells = this.attachedCells();
    const inView = cells.filter((cell) => {
      const { top, bottom } = cell.getBoundingClientRect();
      return bottom > view.top + 40 && top < view.bottom - 20;
    });
    const selected = inView.find((cell) => cell.matches(".jp-mod-active"));
    if (selected && selected === cells.at(-1)) return 0;
    return indexOf(selected ?? inView.find(isTitle) ?? inView[0] ?? cells[0]);
  }

  attachedCells() {
    return [...this.panel.querySelectorAll(".jp-Cell[data-windowed-list-index]")];
  }

  knownCells() {
    const cells = new Set([...this.cells, ...this.attachedCells()]);
    return [...cells].sort((a, b) => indexOf(a) - indexOf(b));
  }

  // Under some settings JupyterLab draws only the cells in view. Then we scroll past them all.
  async everyCell() {
    const { position } = getComputedStyle(this.panel.querySelector(".jp-WindowedPanel-viewport"));
    const cells = new Set(this.attachedCells());
    if (position !== "absolute") return cells;
    for (let top = 0; top < this.scroller.scrollHeight; top += this.scroller.clientHeight || 500) {
      this.scroller.scrollTop = top;
      await redrawn();
      for (const cell of this.attachedCells()) cells.add(cell);
    }
    return cells;
  }

  // JupyterLab takes seconds to draw a notebook, and longer to run it. The deck follows both.
  keepUp() {
    const [next] = this.newCells();
    if (next) {
      const title = this.titles[this.presenter.place];
      if (indexOf(next) < indexOf(this.laidOut.at(-1))) this.giveBack(); // it came out of turn
      this.addNewCells();
      this.presenter.place = this.titles.indexOf(title);
      this.presenter.findPages();
      this.presenter.draw();
    }
    for (const { cell, step } of this.borrowed) step.dataset.sign = signFor(cell);
  }

  newCells() {
    return this.knownCells().filter((cell) => !this.laidOut.includes(cell) && contentOf(cell));
  }

  addNewCells() {
    for (const cell of this.newCells()) this.add(cell);
  }

  // The same rule as in course/slides.py: a heading starts a slide, and notes are left out.
  add(cell) {
    this.laidOut.push(cell);
    if (isTitle(cell)) {
      this.titles.push(cell);
      const page = '<section class="vi-page"><div class="vi-frame"><div class="vi-slide">';
      this.deck.insertAdjacentHTML("beforeend", page);
    }
    const slide = [...this.deck.querySelectorAll(".vi-slide")].at(-1);
    if (slide && !isNotes(cell) && !cell.querySelector(".vi-lecture")) this.borrow(cell, slide);
  }

  // The whole of the content's element moves, since JupyterLab may yet typeset or fill it.
  borrow(cell, slide) {
    const step = slide.appendChild(element("div", { className: "vi-step" }));
    const content = contentOf(cell);
    const gap = document.createComment("On a slide");
    this.borrowed.push({ cell, step, content, gap, className: content.className });
    if (wordsOf(cell)) content.className = ""; // which sheds the notebook's styles
    content.replaceWith(gap);
    step.append(content);
    step.dataset.sign = signFor(cell);
  }

  giveBack() {
    for (const { content, gap, className } of this.borrowed) {
      gap.replaceWith(Object.assign(content, { className }));
    }
    for (const page of this.presenter.pages) page.remove();
    Object.assign(this, { laidOut: [], borrowed: [], titles: [] });
  }

  putAway() {
    this.changes.disconnect();
    this.presenter.stop();
    this.giveBack();
    this.deck.remove();
    this.presenter = null;
    shell().inert = false;
  }

  // The notebook is left at this slide, so that Present goes on from here.
  async leave(place) {
    const title = this.titles[place];
    this.putAway();
    for (let tries = 0; tries < 4; tries++) {
      title.scrollIntoView(); // again, as the cells above it get their true heights
      await redrawn();
    }
  }

  // A link to another notebook opens it in JupyterLab, and the slide waits in this one's tab.
  followLink(event) {
    if (event.target.closest("a[href]")?.origin !== location.origin) return;
    const { place, shown } = this.presenter;
    // By then JupyterLab has seen the click.
    setTimeout(() => {
      this.putAway();
      this.away = [place, shown];
    });
  }

  comeBack() {
    if (this.away) this.present();
  }

  // Where jupyterlab-deck is still installed, its button starts this presenter too.
  replaceToggleDeck(event) {
    if (!event.target.closest('[data-command="deck:toggle"]')) return;
    event.stopImmediatePropagation();
    this.present();
  }
}

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const frame = () => new Promise(requestAnimationFrame);
const redrawn = () => frame().then(frame).then(frame);
const shell = () => document.querySelector("#main");
const indexOf = (cell) => Number(cell.dataset.windowedListIndex);
const wordsOf = (cell) => cell.querySelector(".jp-MarkdownOutput:not(:empty)"); // empty at first
const isTitle = (cell) => wordsOf(cell)?.firstElementChild?.matches("h1, h2");
const isNotes = (cell) => wordsOf(cell)?.textContent.trim().startsWith("Notes.");
const contentOf = (cell) => wordsOf(cell) ?? cell.querySelector(".jp-OutputArea");

// What stands in the place of a figure whose cell has not finished.
function signFor(cell) {
  const prompt = cell.querySelector(".jp-InputPrompt")?.textContent ?? "";
  if (prompt.includes("*")) return "A figure is on its way…";
  const hasCode = cell.querySelector(".cm-content:not(:has(.cm-placeholder))")?.textContent.trim();
  return prompt.includes("[ ]") && hasCode ? "To draw this figure, run all the cells." : "";
}
