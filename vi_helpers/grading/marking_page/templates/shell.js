// Shows one view at a time, and saves a form before leaving it. The server does everything else.
const token = new URLSearchParams(location.search).get("token");
const view = document.getElementById("view");
const statusLine = document.getElementById("status");
let address = "";
let asShown = "";

async function ask(path, query = {}, body = undefined) {
  const url = `${path}?${new URLSearchParams({ token, ...query })}`;
  const options = body === undefined ? {} : { method: "POST", body, keepalive: true };
  const reply = await fetch(url, options).catch(() => {
    throw new Error("The server has stopped. Run vi-course mark again: what you typed here is kept.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

function say(text, isProblem = false) {
  statusLine.textContent = text;
  statusLine.classList.toggle("problem", isProblem);
}

const form = () => view.querySelector("form");
const draftName = () => `${view.dataset.marker} ${form().dataset.item}`;

function typed() {
  const data = new FormData(form());
  return JSON.stringify([data.get("points") ?? "", data.getAll("choice"), data.get("comment") ?? ""]);
}

const decision = () => JSON.stringify([address, ...JSON.parse(typed()), form().dataset.seen.split(" ")]);

// The browser keeps typing until the server has it, so that neither can lose it by stopping.
function keepDraft() {
  if (form()) localStorage.setItem(draftName(), typed());
}

function restoreDraft() {
  const draft = localStorage.getItem(draftName());
  if (!draft || draft === asShown) return localStorage.removeItem(draftName());
  const [points, choice, comment] = JSON.parse(draft);
  for (const field of form().elements) {
    if (field.name === "points") field.value = points;
    if (field.name === "comment") field.value = comment;
    if (field.name === "choice") field.checked = choice.includes(field.value);
  }
  say("This is what you had typed. It is not saved yet.", true);
}

async function save(evenIfUnchanged = false) {
  if (!form() || (typed() === asShown && !evenIfUnchanged)) return;
  await ask("save", {}, decision());
  localStorage.removeItem(draftName());
  asShown = typed();
  say("Saved.");
}

async function show(query) {
  const shown = await ask("view", query);
  address = shown.address;
  view.innerHTML = shown.html;
  for (const picture of view.querySelectorAll(".answer img")) picture.tabIndex = 0; // Enter enlarges it
  for (const prose of view.querySelectorAll("button .prose")) prose.removeAttribute("tabindex");
  if (statusLine.classList.contains("problem")) say("");
  if (location.hash.slice(1) !== address) {
    history[location.hash ? "pushState" : "replaceState"](null, "", `#${address}`);
  }
  scrollTo(0, 0);
  if (form()) {
    asShown = typed();
    restoreDraft();
  }
}

// Keys do nothing meanwhile, so that none meant for one answer can land on another.
async function step(action) {
  if (view.inert) return;
  const focused = document.activeElement;
  view.inert = true;
  await action().catch((problem) => say(problem.message, true));
  view.inert = false;
  const first = ["[data-first]", "[name=choice]:checked", "[name=choice]", "main a"];
  const next = view.contains(focused) ? focused : first.map((each) => view.querySelector(each)).find(Boolean);
  next?.focus({ preventScroll: true });
  if (next?.name === "points") next.select();
}

const go = (at) => step(() => save().then(() => show({ at })));

function submit() {
  const hasChoice = Boolean(form().querySelector("[name=choice]:checked"));
  step(() => save(hasChoice).then(() => show({ at: address, after: "yes" })));
}

function reuse(button) {
  const { points, comment } = form().elements;
  comment.value = [comment.value.trim(), button.dataset.comment].filter(Boolean).join("\n\n");
  points.value ||= button.dataset.points;
  points.focus();
  points.select();
  keepDraft();
}

function filter(words) {
  for (const row of view.querySelectorAll("[data-filtered]")) {
    row.hidden = !row.textContent.toLowerCase().includes(words.toLowerCase());
  }
}

// A name is ticked only if it is the one match. The box then empties, ready for a team's next.
function takeMatch(search) {
  if (!search.value && form()) return submit();
  const [match, another] = view.querySelectorAll("[data-filtered]:not([hidden]) :is(a, input)");
  if (!match || (another && form())) return match?.focus();
  match.click();
  search.value = "";
  filter("");
  match.scrollIntoView({ block: "nearest" });
}

view.addEventListener("input", (event) => {
  if (event.target.type === "search") filter(event.target.value);
  else keepDraft();
});

view.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});

view.addEventListener("click", (event) => {
  const [link, comment] = [event.target.closest("a"), event.target.closest(".comment")];
  if (link) {
    event.preventDefault();
    if ("back" in link.dataset) history.back();
    else go(link.hash.slice(1));
  }
  if (comment) reuse(comment);
  if (event.target.matches("img")) event.target.classList.toggle("whole");
});

function undo() {
  form()?.reset();
  if (form()) localStorage.removeItem(draftName());
  say("");
  form()?.elements.points?.focus();
}

// As in Jupyter, letters are commands only after Esc. So a comment begun without Tab marks nobody.
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || view.inert) return;
  const isInABox = target.matches("textarea, [name=points], [type=search]");
  const command = { PageDown: "n", PageUp: "p" }[key] ?? (!isInABox && /^[a-z]$/.test(key) && key);
  if (key === "Enter" && target.type === "search") {
    takeMatch(target);
  } else if (key === "Enter" && target.matches("img")) {
    target.click();
  } else if (key === "Enter" && form() && !event.shiftKey && target.matches("textarea, body")) {
    submit();
  } else if (key === "Escape") {
    target.blur();
  } else if (command === "u") {
    undo();
  } else if (command && (form() || command === key)) {
    view.querySelector(`[data-key="${command}"]`)?.click();
  } else {
    if (target.name === "points" && /^[\p{L}$\\]$/u.test(key)) moveToTheComment();
    return;
  }
  event.preventDefault();
});

function moveToTheComment() {
  const { comment } = form().elements;
  comment.focus();
  comment.setSelectionRange(comment.value.length, comment.value.length);
}

addEventListener("popstate", () => go(location.hash.slice(1)));

// As a page closes, it can send one request but not wait for it. So that one saves the form too.
addEventListener("pagehide", () => {
  const isUnsaved = form() && typed() !== asShown;
  ask("leave", {}, isUnsaved ? decision() : "").catch(() => {});
});

document.getElementById("finish").addEventListener("click", (event) =>
  step(async () => {
    await save();
    say("Rewriting the results…");
    const { summary } = await ask("finish", {}, "");
    const lines = ["The results are rewritten. You can close this page.", ...summary];
    view.replaceChildren(...lines.map((line) => Object.assign(document.createElement("p"), { textContent: line })));
    event.target.hidden = true;
    say("");
  }),
);

go(location.hash.slice(1));
