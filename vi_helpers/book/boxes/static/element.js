/** A child that is a string becomes text, and never HTML. One that is empty is left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(label, action) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", action);
  return made;
}

/** A screen reader announces text that is set, so the same text is not set twice. */
export function say(place, text) {
  if (place.textContent !== text) place.textContent = text;
}

export function counted(number, noun) {
  return `${Number(number.toFixed(2))} ${noun}${number === 1 ? "" : "s"}`;
}
