// Drawing a note and reading what is selected in it. The page's three scripts share one scope.
// Text enters the page only as text nodes, never as HTML. Offsets count code points, as Python does, not UTF-16 units.

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function excerpt(characters, [start, end]) {
  return characters.slice(start, Math.min(end, start + 60)).join("") + (end > start + 60 ? "…" : "");
}

// Cut the note wherever evidence starts or ends, so that spans may overlap.
function drawNote(container, characters, codes, picked, pick) {
  const edges = codes
    .filter((code) => code.verdict !== "rejected" || code.label === picked)
    .flatMap((code) => code.spans.flatMap(([start, end]) => [[start, code, 1], [end, code, -1]]))
    .sort((one, other) => one[0] - other[0]);
  const pieces = document.createDocumentFragment();
  const depths = new Map();
  let done = 0;
  for (const [offset, code, step] of edges) {
    if (offset > done) {
      const text = characters.slice(done, offset).join("");
      pieces.append(depths.size ? highlight(text, done, [...depths.keys()], picked, pick) : text);
      done = offset;
    }
    const depth = (depths.get(code) ?? 0) + step;
    depth ? depths.set(code, depth) : depths.delete(code);
  }
  pieces.append(characters.slice(done).join(""));
  container.replaceChildren(pieces);
}

function highlight(text, start, codes, picked, pick) {
  const labels = codes.map((code) => code.label);
  const mark = make("mark", { title: labels.join(", ") }, text);
  mark.dataset.start = start;
  mark.classList.toggle("accepted", codes.some((code) => code.verdict === "accepted"));
  mark.classList.toggle("picked", labels.includes(picked));
  mark.onclick = () => {
    if (getSelection().isCollapsed) pick(labels[(labels.indexOf(picked) + 1) % labels.length]);
  };
  return mark;
}

// Give the selected span without the spaces around it, null if it is empty, or undefined if it is not in the note.
function selectedSpan(container, characters) {
  const selection = getSelection();
  if (!selection.rangeCount || !container.contains(selection.anchorNode)) return undefined;
  const range = selection.getRangeAt(0);
  const offsetOf = (node, offset, outside) => {
    if (!container.contains(node)) return outside;
    const before = document.createRange();
    before.setStart(container, 0);
    before.setEnd(node, offset);
    return Array.from(before.toString()).length;
  };
  let start = offsetOf(range.startContainer, range.startOffset, 0);
  let end = offsetOf(range.endContainer, range.endOffset, characters.length);
  while (start < end && !characters[start].trim()) start++;
  while (start < end && !characters[end - 1].trim()) end--;
  return start < end ? [start, end] : null;
}
