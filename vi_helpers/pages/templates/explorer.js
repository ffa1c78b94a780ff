// Gives a widget what ipywidgets has no setting for: names, a description, and a spoken caption.
/* exported makeAccessible */
function makeAccessible(widget, description) {
  const update = () => {
    widget.querySelector(".widget-image")?.setAttribute("alt", description);
    // The caption's text is replaced at each move, but this element stays.
    widget.querySelector(".widget-html-content")?.setAttribute("role", "status");
    // Or JupyterLab would take the arrow keys, and go to another cell.
    for (const list of widget.querySelectorAll("select")) list.dataset.lmSuppressShortcuts = "true";
    for (const slider of widget.querySelectorAll(".widget-slider")) {
      const name = slider.querySelector(".widget-label").textContent;
      const [handle, readout] = [".noUi-handle", ".widget-readout"].map((part) => slider.querySelector(part));
      handle?.setAttribute("aria-label", name);
      handle?.setAttribute("aria-valuetext", readout.textContent); // a list's slider holds only an index
      Object.assign(readout, { role: "textbox", ariaLabel: `${name}, typed` });
    }
  };
  widget.viChanges?.disconnect(); // this runs again whenever the widget moves in the page
  widget.viChanges = new MutationObserver(update);
  widget.viChanges.observe(widget, { childList: true, subtree: true });
  update();
}
