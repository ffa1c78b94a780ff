// An answer as the source of a notebook's cell, and back again.

const LITERAL = /^r?("""|'''|"|')((?:(?!\1)[^])*)\1$/;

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

/** A formula is text, unless it uses SymPy by name or is given its own name. */
export function isPython({ kind, name }, text) {
  if (!["formula", "derivation"].includes(kind)) return kind === "code";
  return defines(name, text.trim()) || /\b[sn]p\.[A-Za-z]/.test(text);
}

export function sourceOf(slot, typed) {
  const text = typed.trim();
  if (slot.heading) return `${slot.heading}\n\n${text}`;
  if (!isPython(slot, text)) return `${slot.name} = ${literal(text)}`;
  return slot.kind === "code" || defines(slot.name, text) ? text : `${slot.name} = ${text}`;
}

/** What to put in the box for a cell that was saved here, or by Jupyter. */
export function answerIn(slot, source) {
  if (slot.heading) return source.replace(slot.heading, "").replace(slot.advice ?? "", "").trim();
  if (slot.kind === "code") return source;
  const value = source.replace(new RegExp(`^${slot.name} *= *`), "");
  const text = textOf(value);
  if (value === "..." || text === "...") return "";
  if (["formula", "derivation"].includes(slot.kind)) return text ?? source;
  const uncommented = value.replace(/ *#.*$/gm, "").trim();
  const plain = text ?? textOf(uncommented) ?? uncommented;
  return slot.kind === "choice" ? plain.replace(/[ ().]/g, "").toLowerCase() : plain;
}
