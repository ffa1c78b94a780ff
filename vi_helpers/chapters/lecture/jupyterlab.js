// Gives a lecture its Present button. That lays the notebook's cells out as a deck over JupyterLab.
// What they show is borrowed and not copied, so widgets and links stay live. Nothing is saved.
class Lecture {
  static adopt(script, css) {
    const panel = script.closest(".jp-NotebookPanel");
    if (!panel) return;
    document.querySelector("#vi-deck-style")?.remove();
    document.head.append(element("style", { id: "vi-deck-style", textContent: css }));
    panel.viLecture ??= new Lecture(panel); // the set-up cell may be run again
  }

  constructor(panel) {
    this.panel = panel;
    this.scroller = panel.querySelector(".jp-WindowedPanel-outer");
    const title = "Toggle Deck: present from the slide that is in view";
    this.button = element("button", { className: "vi-present", textContent: "▶ Present", title });
    this.button.onclick = () => this.present();
    panel.append(this.button);
    panel.addEventListener("click", (event) => this.replaceToggleDeck(event), true);
    panel.addEventListener("focusin", () => this.comeBack());
  }

  async present() {
    if (this.presenter || this.button.disabled) return;
    const [first, away] = [this.cellToStartAt(), this.away];
    this.away = null;
    this.button.disabled = true;
    const cells = await this.everyCell();
    this.button.disabled = false;
    const open = cells.find((cell) => cell.matches(".jp-MarkdownCell:not(.jp-mod-rendered)"));
    if (open) return alert("A cell is being edited. Choose Run ▸ Render All Markdown Cells first.");
    if (!cells.some(isTitle)) return alert("Each slide starts with a heading, as in ## Title.");

    this.deck = element("div", { id: "vi-deck" });
    this.borrowed = [];
    this.titles = [];
    for (const cell of cells) this.add(cell);
    this.deck.addEventListener("click", (event) => this.followLink(event), true);
    document.body.append(this.deck);
    this.presenter = new Presenter(this.deck, { onLeave: (place) => this.leave(place) });
    shell().inert = true; // or a key that is pressed by mistake could edit the notebook
    const place = this.titles.findLastIndex((title) => indexOf(title) <= first);
    this.presenter.start(...(away ?? [place]));
    if (!away) this.presenter.fillScreen();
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

  // Under some settings JupyterLab draws only the cells in view. Then we scroll past them all.
  async everyCell() {
    const { position } = getComputedStyle(this.panel.querySelector(".jp-WindowedPanel-viewport"));
    const isDrawn = (cell) => cell.querySelector(".jp-InputArea, .jp-InputPlaceholder");
    if (position !== "absolute" && this.attachedCells().every(isDrawn)) return this.attachedCells();
    const cells = new Set();
    for (let top = 0; top < this.scroller.scrollHeight; top += this.scroller.clientHeight || 500) {
      this.scroller.scrollTop = top;
      await redrawn();
      for (const cell of this.attachedCells()) cells.add(cell);
    }
    return [...cells].sort((a, b) => indexOf(a) - indexOf(b));
  }

  // The same rule as in course/slides.py: a heading starts a slide, and notes are left out.
  add(cell) {
    if (isTitle(cell)) {
      this.titles.push(cell);
      const page = '<section class="vi-page"><div class="vi-frame"><div class="vi-slide">';
      this.deck.insertAdjacentHTML("beforeend", page);
    }
    const slide = this.deck.lastElementChild?.querySelector(".vi-slide");
    const words = wordsOf(cell);
    const outputs = cell.querySelector(".jp-OutputArea:not(:has(.vi-lecture))");
    if (!slide || !(words || outputs) || words?.textContent.trim().startsWith("Notes.")) return;
    const step = slide.appendChild(element("div", { className: "vi-step" }));
    const home = words ?? outputs.parentElement;
    step.append(...(words?.childNodes ?? [outputs]));
    this.borrowed.push([home, step]);
  }

  putAway() {
    this.presenter.stop();
    for (const [home, step] of this.borrowed) home.append(...step.childNodes);
    this.deck.remove();
    this.presenter = null;
    shell().inert = false;
  }

  // The notebook is left at this slide, so that Present goes on from here.
  async leave(place) {
    this.putAway();
    for (let tries = 0; tries < 4; tries++) {
      this.titles[place].scrollIntoView(); // again, as the cells above it get their true heights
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
const wordsOf = (cell) => cell.querySelector(".jp-MarkdownOutput");
const isTitle = (cell) => wordsOf(cell)?.firstElementChild?.matches("h1, h2");
