// An answer as the source of a notebook's cell, and back again.

const LITERAL = /^r?("""|'''|"|')((?:(?!\1)[^])*)\1$/;
const SIGNS_OF_TEXT = /[\^\\]|(?<![.\w])(log|ln|exp|sqrt)\(/;

/** As Python's text. Raw, where it can be, so that LaTeX reads in the file as it was typed. */
function literal(text) {
  if (text.includes('"""') || /(?!\n)\p{Cc}/u.test(text)) return JSON.stringify(text.toWellFormed());
  return /["\n]|\\$/.test(text) ? `r"""\n${text}\n"""` : `r"${text}"`;
}

/** Null for anything but one literal. */
function textOf(python) {
  const found = LITERAL.exec(python);
  if (found && (python.startsWith("r") || !python.includes("\\"))) return found[2].trim();
  try {
    return python.startsWith('"') ? JSON.parse(python) : null;
  } catch {
    return null;
  }
}

export function defines(name, source) {
  const escaped = name.replace(/\W/g, "\\$&");
  return new RegExp(`^(def +${escaped} *\\(|${escaped} *=(?!=))`, "m").test(source);
}

/** A formula is text, unless it is given its own name, or uses SymPy and has no sign of text. */
export function isPython({ kind, name }, text) {
  if (!["formula", "derivation"].includes(kind)) return kind === "code";
  return defines(name, text.trim()) || (/\b[sn]p\.[A-Za-z]/.test(text) && !SIGNS_OF_TEXT.test(text));
}

/** Without the quotes that it would need in a notebook. */
export function unquoted(typed) {
  return textOf(typed.trim()) ?? typed.trim();
}

export function sourceOf(slot, typed) {
  const text = typed.trim();
  if (slot.heading) return `${slot.heading}\n\n${text}`;
  if (!isPython(slot, text)) return `${slot.name} = ${text ? literal(unquoted(text)) : "..."}`;
  const code = text.replace(/^\t+/gm, (tabs) => "    ".repeat(tabs.length));
  return slot.kind === "code" || defines(slot.name, code) ? code : withLastNamed(slot.name, code);
}

/** The answer is the last statement, which starts on the last line that is in no brackets. */
function withLastNamed(name, code) {
  const lines = code.split("\n");
  let [depth, last] = [0, 0];
  lines.forEach((line, place) => {
    if (depth === 0 && /^[^\s#]/.test(line)) last = place;
    const uncommented = line.split("#")[0];
    depth += uncommented.split(/[([{]/).length - uncommented.split(/[)\]}]/).length;
  });
  return lines.with(last, `${name} = ${lines[last]}`).join("\n");
}

/** What to put in the box for a cell that was saved here, or by Jupyter. */
export function answerIn(slot, source) {
  if (slot.heading) return source.replace(slot.heading, "").replace(slot.advice ?? "", "").trim();
  if (slot.kind === "code") return source;
  const [before, ...values] = source.split(new RegExp(`^${slot.name} *= *`, "m"));
  const value = values.at(-1) ?? "";
  const text = textOf(value);
  if (value === "..." || text === "...") return "";
  if (slot.kind === "choice") return value.match(/^r?["'][ (]*([a-z])[ ).]*["']/i)?.[1].toLowerCase();
  if (["formula", "derivation"].includes(slot.kind)) {
    return text !== null && !before && values.length === 1 ? text : source;
  }
  const uncommented = value.replace(/ *#.*$/gm, "").trim();
  return text ?? textOf(uncommented) ?? uncommented;
}
