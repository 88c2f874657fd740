// Drawing the list of codes. `page` holds the state, and `act` and `pick` change it.

const MAX_CHILDREN = 500;

function button(text, onclick, properties = {}) {
  return make("button", { onclick: (event) => (event.stopPropagation(), onclick()), ...properties }, text);
}

function toggle(text, code, isOn, onclick) {
  const node = button(text, onclick, { id: `${text}-${code.label}`, disabled: page.note.finished });
  node.className = text.toLowerCase();
  node.setAttribute("aria-pressed", isOn);
  node.setAttribute("aria-label", `${text} ${code.label}`);
  return node;
}

function codeCard(code) {
  const { label, verdict } = code;
  const isPicked = label === page.picked;
  const isPrincipal = label === page.note.principal;
  const isAdded = code.score === null;
  const decide = (action, wanted) => () => act({ do: verdict === wanted ? "undo" : action, code: label }, label);
  const ancestors = code.ancestors.map((above) => `${above.label} ${above.description}`);
  const place = [code.chapter, ...ancestors].filter(Boolean).join(" › ");
  const card = make(
    "li",
    { className: `${verdict ?? "undecided"} ${isPicked ? "picked" : ""}`, onclick: () => isPicked || pick(label) },
    make(
      "div",
      { className: "name" },
      button(label, () => pick(label), { className: "label", id: `Show-${label}`, title: "Show its evidence" }),
      make("span", { className: "description" }, code.description),
      code.billable === false && make("span", { className: "flag" }, "not billable"),
    ),
    make("span", { className: "score quiet" }, isAdded ? "added" : code.score.toFixed(2)),
    make("div", { className: "place quiet", title: place }, place),
    make(
      "div",
      { className: "decide" },
      verdict === "accepted" && !code.is_procedure &&
        toggle("Principal", code, isPrincipal, () => act({ do: "principal", code: isPrincipal ? "" : label })),
      !isAdded && toggle("Accept", code, verdict === "accepted", decide("accept", "accepted")),
      toggle(isAdded ? "Remove" : "Reject", code, verdict === "rejected", decide("reject", "rejected")),
    ),
    isPicked && evidenceOf(code),
    isPicked && code.billable === false && verdict !== "rejected" && !page.note.finished && childrenOf(code),
  );
  card.dataset.code = label;
  return card;
}

function evidenceOf(code) {
  const canEdit = code.verdict === "accepted" && !page.note.finished;
  const keep = (spans) => act({ do: "accept", code: code.label, spans });
  const quotes = code.spans.map((span) =>
    make(
      "span",
      { className: "quote" },
      button(excerpt(page.characters, span), () => showEvidence(span[0]), { className: "link" }),
      canEdit &&
        button("×", () => keep(code.spans.filter((other) => other !== span)), {
          className: "link",
          ariaLabel: "Remove this evidence",
        }),
    ),
  );
  return make(
    "div",
    { className: "evidence row" },
    make("span", { className: "quiet" }, quotes.length ? "Evidence" : "No evidence"),
    ...quotes,
    canEdit &&
      button("Add the selected words", () => keep([...code.spans, takeSelection()]), {
        id: "add-evidence",
        className: "link",
        hidden: !page.selected,
      }),
  );
}

function childrenOf(code) {
  const list = make("div", { className: "choices" });
  searchCodes(code.label, `limit=${MAX_CHILDREN}&billable=true`).then((entries) => {
    const children = entries.filter((entry) => entry.system === code.system && entry.label.startsWith(code.label));
    const replace = (child) => act({ do: "replace", parent: code.label, code: child.label }, child.label);
    list.append(...children.map((child) => choice(child, () => replace(child))));
    if (entries.length === MAX_CHILDREN) {
      list.append(make("p", { className: "quiet" }, `For more, search for ${code.label} followed by some words.`));
    }
  }, showError);
  const heading = make("span", { className: "quiet" }, "Choose a billable code in its place");
  return make("div", { className: "children" }, heading, list);
}

function choice(entry, onclick) {
  const node = button(make("b", {}, entry.label), onclick);
  const flag = entry.billable === false && make("span", { className: "flag" }, "not billable");
  node.append(make("span", {}, entry.description, flag));
  node.dataset.code = entry.label;
  return node;
}

function conflictWarning({ code, excluded, note_at }) {
  const reason = `conflict: an Excludes1 note at ${note_at} allows both only if the conditions are unrelated.`;
  return make("p", {}, make("b", {}, `${code} and ${excluded} `), reason);
}
