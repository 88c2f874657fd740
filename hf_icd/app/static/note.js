// The note: its highlights, and what is selected in it. Offsets count code points, as Python does, not UTF-16 units.

import { make, part, redraw } from "./page.js";

const note = part("note");
let characters = [];
let drawn = null;
let selected = null;

export function excerpt([start, end]) {
  return characters.slice(start, Math.min(end, start + 60)).join("") + (end > start + 60 ? "…" : "");
}

export function setText(text) {
  characters = Array.from(text);
  drawn = null;
  note.replaceChildren();
  note.scrollTop = 0;
}

// The text is cut anew only if the evidence has changed, so focus and the selection stay where they are.
export function drawNote(codes, picked) {
  const cuts = JSON.stringify(codes.map((code) => [code.label, code.spans]).sort());
  if (cuts !== drawn) {
    drawn = cuts;
    dropSelection();
    redraw(note, [cut(codes)]);
  }
  const verdicts = new Map(codes.map((code) => [code.label, code.verdict]));
  for (const mark of marks()) {
    mark.classList.toggle(
      "accepted",
      mark.labels.some((label) => verdicts.get(label) === "accepted"),
    );
    mark.classList.toggle("picked", mark.labels.includes(picked));
    mark.tabIndex = mark.labels.includes(picked) ? 0 : -1;
  }
}

// Cut the note wherever evidence starts or ends, so that spans may overlap.
function cut(codes) {
  const edges = codes
    .flatMap(({ label, spans }) =>
      spans.flatMap(([start, end]) => [
        [start, label, 1],
        [end, label, -1],
      ]),
    )
    .sort((one, other) => one[0] - other[0]);
  const pieces = document.createDocumentFragment();
  const depths = new Map();
  let done = 0;
  for (const [offset, label, change] of edges) {
    if (offset > done) {
      const text = characters.slice(done, offset).join("");
      const labels = [...depths.keys()];
      const mark = { id: `mark-${done}`, role: "button", title: labels.join(", "), labels, from: done, to: offset };
      pieces.append(labels.length ? make("mark", mark, text) : text);
      done = offset;
    }
    const depth = (depths.get(label) ?? 0) + change;
    depth ? depths.set(label, depth) : depths.delete(label);
  }
  pieces.append(characters.slice(done).join(""));
  return pieces;
}

export const marks = () => [...note.querySelectorAll("mark")];

function isOnScreen(thing) {
  const [own, box] = [thing.getBoundingClientRect(), note.getBoundingClientRect()];
  return own.bottom > Math.max(box.top, 0) + 8 && own.top < Math.min(box.bottom, innerHeight) - 8;
}

export function reveal(mark) {
  if (!mark || isOnScreen(mark)) return;
  note.scrollTop += mark.getBoundingClientRect().top - note.getBoundingClientRect().top - note.clientHeight / 3;
}

export function revealPicked() {
  const own = marks().filter((mark) => mark.classList.contains("picked"));
  if (!own.some(isOnScreen)) reveal(own[0]);
}

export function focusMark(mark) {
  reveal(mark);
  mark?.focus({ preventScroll: true });
}

// Go round the picked code's mentions. One mention may be cut into several marks.
export function nextMention(by) {
  const own = marks().filter((mark) => mark.classList.contains("picked"));
  const firsts = own.filter((mark, index) => own[index - 1]?.to !== mark.from);
  const at = own.includes(document.activeElement)
    ? firsts.findLastIndex((mark) => mark.from <= document.activeElement.from)
    : -1;
  focusMark(firsts.at(at < 0 ? Math.min(by, 0) : (at + by) % firsts.length));
}

// Give the selected words once, and only while they can be seen.
export function takeSelection() {
  const span = selected && isOnScreen(selected.range) ? selected.span : null;
  dropSelection();
  return span;
}

export function dropSelection() {
  if (selected && note.contains(getSelection().anchorNode)) getSelection().removeAllRanges();
  select(null);
}

function select(range) {
  const span = range && spanOf(range);
  selected = span && { span, range };
  if (window.Highlight) CSS.highlights.set("evidence", new Highlight(...(selected ? [range] : [])));
  part("selection").textContent = selected
    ? `Selected as evidence: “${excerpt(span)}”`
    : "Select words in the note to give them as evidence.";
}

// Give a range's span without the spaces around it, or null if that leaves nothing.
function spanOf(range) {
  const offsetOf = (node, offset, outside) => {
    if (!note.contains(node)) return outside;
    const before = document.createRange();
    before.setStart(note, 0);
    before.setEnd(node, offset);
    return Array.from(before.toString()).length;
  };
  let start = offsetOf(range.startContainer, range.startOffset, 0);
  let end = offsetOf(range.endContainer, range.endOffset, characters.length);
  while (start < end && !characters[start].trim()) start++;
  while (start < end && !characters[end - 1].trim()) end--;
  return start < end ? [start, end] : null;
}

// The search box takes the browser's selection, so the words are remembered, and painted, while it has focus.
export function followSelection() {
  const selection = getSelection();
  if (note.contains(selection.anchorNode) && !selection.isCollapsed) select(selection.getRangeAt(0).cloneRange());
  else if (document.activeElement !== part("search")) select(null);
}

document.addEventListener("selectionchange", followSelection);
document.addEventListener("scroll", () => selected && !isOnScreen(selected.range) && dropSelection(), true);
