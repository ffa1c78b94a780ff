// Shows a deck's slides one at a time, scaled to the window, in JupyterLab and in an exported page.
// A deck holds pages, a page holds one slide, and a slide holds steps: see slides.css.
/* exported Presenter */
class Presenter {
  constructor(deck, { onTurn = () => {}, onLeave = () => {} }) {
    Object.assign(this, { deck, onTurn, onLeave, place: 0, shown: 1 });
    deck.tabIndex = -1;
    this.status = Object.assign(document.createElement("p"), { className: "vi-status", role: "status" });
    deck.append(this.buttons(), this.status);
    this.sizes = new ResizeObserver((changes) => this.measure(changes.map((each) => each.target)));
    this.findPages();
  }

  // Call this again, and then `draw`, if the deck's pages change.
  findPages() {
    this.pages = [...this.deck.querySelectorAll(".vi-page")];
    this.sizes.disconnect();
    this.sizes.observe(this.deck);
    for (const slide of this.deck.querySelectorAll(".vi-slide")) this.sizes.observe(slide);
  }

  get isOn() {
    return this.deck.classList.contains("vi-presenting");
  }

  // Those of the current slide that have something to show, or a sign in its place.
  get steps() {
    const hasPicture = (step) => step.querySelector("img, svg, canvas, video, iframe");
    const steps = [...this.pages[this.place].querySelectorAll(".vi-step")];
    return steps.filter((step) => step.innerText.trim() || hasPicture(step) || step.dataset.sign);
  }

  start(place, shown = 1) {
    this.deck.classList.add("vi-presenting");
    addEventListener("keydown", this.onKey, true); // before a slider or JupyterLab can take it
    this.show(Math.max(0, Math.min(place, this.pages.length - 1)), shown);
  }

  stop() {
    this.deck.classList.remove("vi-presenting", "vi-dark");
    for (const step of this.deck.querySelectorAll(".vi-step")) step.inert = false;
    removeEventListener("keydown", this.onKey, true);
  }

  leave() {
    this.finishTyping();
    this.stop();
    if (document.fullscreenElement) document.exitFullscreen();
    this.onLeave(this.place);
  }

  show(place, shown) {
    this.finishTyping();
    this.deck.classList.remove("vi-dark");
    Object.assign(this, { place, shown });
    this.draw();
    this.shown = Math.min(shown, this.steps.length);
    this.announce();
    this.onTurn(place);
  }

  // A screen reader says where we are, and then the title or the figure that has just appeared.
  announce() {
    const step = this.steps[this.shown - 1];
    const pictures = [...(step?.querySelectorAll("img") ?? [])].map((picture) => picture.alt);
    const where = `Slide ${this.place + 1} of ${this.pages.length}, step ${this.shown} of ${this.steps.length}.`;
    this.status.textContent = [where, step?.querySelector("h1, h2")?.innerText, ...pictures].join(" ");
  }

  draw() {
    this.pages.forEach((page, i) => page.classList.toggle("vi-current", i === this.place));
    for (const step of this.deck.querySelectorAll(".vi-shown")) step.classList.remove("vi-shown");
    for (const step of this.steps.slice(0, this.shown)) step.classList.add("vi-shown");
    // What is still to come takes no focus, and is not read out.
    for (const step of this.deck.querySelectorAll(".vi-step")) step.inert = !step.matches(".vi-shown");
  }

  // A slider takes a value that was typed beside it only on Enter.
  finishTyping() {
    const enter = new KeyboardEvent("keydown", { key: "Enter", keyCode: 13, bubbles: true });
    this.deck.querySelector(".widget-readout:focus")?.dispatchEvent(enter);
    this.deck.focus({ preventScroll: true });
  }

  forward() {
    const isDone = this.shown >= this.steps.length && this.place < this.pages.length - 1;
    if (isDone) this.show(this.place + 1, 1);
    else this.show(this.place, this.shown + 1);
  }

  back() {
    if (this.shown > 1) this.show(this.place, this.shown - 1);
    else if (this.place > 0) this.show(this.place - 1, Infinity);
  }

  darken() {
    this.finishTyping();
    this.deck.classList.toggle("vi-dark");
  }

  fillScreen() {
    document.documentElement.requestFullscreen?.().catch(() => {}); // a browser may refuse
  }

  onKey = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (!event.isTrusted || !this.deck.isConnected) return;
    const action = this.actionFor(event);
    if (!action) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    action();
  };

  // A clicker's keys always turn the slide, whatever was last dragged, chosen or typed in.
  actionFor({ key, shiftKey, target }) {
    if (target.closest(".jp-Dialog")) return null;
    if (shiftKey && key.startsWith("Arrow")) return null; // nudges a slider
    if (["ArrowLeft", "ArrowUp", "PageUp"].includes(key)) return () => this.back();
    if (["ArrowRight", "ArrowDown", "PageDown"].includes(key)) return () => this.forward();
    if (key === " ") return () => (shiftKey ? this.back() : this.forward());
    if (key === "F5") return () => this.fillScreen(); // a clicker's "play", which would reload
    if (key === "Escape") return () => this.leave();
    if (key === "Enter" && target.type === "checkbox") return () => target.click(); // Space is taken
    if (target.matches(".widget-readout")) {
      if (key === "Enter") return () => this.finishTyping();
      if (["Home", "End", "."].includes(key)) return null; // these help to type a number
    } else if (target.isContentEditable || target.matches("input:not([type=checkbox]), textarea")) {
      return null;
    }
    return {
      home: () => this.show(0, 1),
      end: () => this.show(this.pages.length - 1, 1),
      f: () => this.fillScreen(),
      b: () => this.darken(),
      ".": () => this.darken(),
    }[key.toLowerCase()];
  }

  buttons() {
    const nav = document.createElement("nav");
    for (const [sign, title, action] of [
      ["←", "Back", () => this.back()],
      ["→", "Forward", () => this.forward()],
      ["⤢", "Fill the screen (F)", () => this.fillScreen()],
      ["✕", "Stop presenting (Esc)", () => this.leave()],
    ]) {
      const button = document.createElement("button");
      nav.append(Object.assign(button, { textContent: sign, title, ariaLabel: title }));
      button.onclick = action;
    }
    return nav;
  }

  // The style sheet scales each slide by these. One that is too full is shrunk, and never cut.
  measure(boxes) {
    const sizes = boxes.map((box) =>
      box === this.deck
        ? [box, "window", box.clientWidth, box.clientHeight]
        : [box, "own", box.scrollWidth, box.offsetHeight],
    );
    for (const [box, whose, width, height] of sizes) {
      box.style.setProperty(`--${whose}-width`, width);
      box.style.setProperty(`--${whose}-height`, height);
    }
  }
}
