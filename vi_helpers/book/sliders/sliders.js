// Shows the frame of a widget that its controls ask for. See templates/widgets.html.
(() => {
  const FAILED = "That picture could not be loaded, so the controls went back. Check your connection, and try again.";

  // A slider, a checkbox or a group of radio buttons. Its place is the index of its value.
  class Control {
    constructor(box) {
      this.texts = JSON.parse(box.dataset.texts);
      this.inputs = [...box.querySelectorAll("input")];
      this.readout = box.querySelector(".vi-widget-value");
    }

    get place() {
      const [input] = this.inputs;
      if (input.type === "radio") return this.inputs.findIndex((each) => each.checked);
      return Number(input.type === "checkbox" ? input.checked : input.value);
    }

    set place(place) {
      const [input] = this.inputs;
      if (input.type === "radio") this.inputs[place].checked = true;
      else if (input.type === "checkbox") input.checked = place === 1;
      else input.value = place;
      this.announce();
    }

    announce() {
      if (this.readout) this.inputs[0].setAttribute("aria-valuetext", this.texts[this.place]);
    }

    showValue(place) {
      if (this.readout) this.readout.textContent = this.texts[place];
    }
  }

  class Widget {
    constructor(box) {
      this.folder = box.dataset.frames;
      this.captions = JSON.parse(box.dataset.captions);
      this.controls = [...box.querySelectorAll("[data-texts]")].map((each) => new Control(each));
      this.picture = box.querySelector(".vi-widget-picture");
      this.description = this.picture.querySelector("img").alt;
      this.caption = box.querySelector(".vi-widget-caption");
      this.failure = box.querySelector(".vi-widget-failure");
      this.shown = this.places;
      this.lastAsked = 0;
      this.lastSettled = 0;

      const controls = box.querySelector(".vi-widget-controls");
      controls.addEventListener("input", () => this.update());
      // In the list of slides, a click would start presenting.
      controls.addEventListener("click", (event) => event.stopPropagation());
    }

    get places() {
      return this.controls.map((control) => control.place);
    }

    // Frames may arrive in any order, so one is dropped if a later one has overtaken it.
    async update() {
      const turn = ++this.lastAsked;
      const places = this.places;
      const frame = this.controls.reduce((sum, each, i) => sum * each.texts.length + places[i], 0);
      for (const control of this.controls) control.announce();
      this.picture.setAttribute("aria-busy", "true");
      const layers = await this.layers(frame).catch(() => null);
      const isLatest = turn === this.lastAsked;
      if (turn < this.lastSettled || !(layers || isLatest)) return;
      this.lastSettled = turn;
      if (isLatest) this.picture.removeAttribute("aria-busy");
      if (layers) this.show(layers, places, this.captions[frame]);
      else this.goBack();
    }

    layers(frame) {
      this.background ??= this.load("background", "").catch((error) => {
        this.background = null;
        throw error;
      });
      return Promise.all([this.background, this.load(frame, this.description)]);
    }

    async load(name, alt) {
      const image = Object.assign(new Image(), { src: `${this.folder}/${name}.webp`, alt });
      await image.decode();
      return image;
    }

    show(layers, places, caption) {
      this.shown = places;
      this.picture.replaceChildren(...layers);
      this.controls.forEach((control, i) => control.showValue(places[i]));
      this.caption.textContent = caption;
      this.failure.textContent = "";
    }

    goBack() {
      this.controls.forEach((control, i) => (control.place = this.shown[i]));
      this.failure.textContent = FAILED;
    }
  }

  const start = () => document.querySelectorAll(".vi-widget").forEach((box) => new Widget(box));
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
