// Drawing the list of codes. A button's `data-do` names the command that it runs on its row's code.

import { flag, make, part, redraw } from "./page.js";
import { excerpt } from "./note.js";

export function drawCodes(review, picked, showsLeftOut) {
  const heading = (text) => make("li", { className: "heading" }, text);
  const rows = (codes, kind) => {
    const standing = codes.filter((code) => code.verdict !== "rejected" && !kind);
    return codes.map((code) => row(code, review, code.label === picked, standing.indexOf(code) + 1, kind));
  };
  const procedures = review.codes.filter((code) => code.is_procedure);
  const leftOut = showsLeftOut ? review.left_out : [];
  redraw(part("codes"), [
    !review.codes.length && heading("No code is suggested. Move the slider, or search for one."),
    ...rows(review.codes.filter((code) => !code.is_procedure)),
    procedures.length > 0 && heading("Procedures"),
    ...rows(procedures),
    leftOut.length > 0 && heading("Left out by a rule"),
    ...rows(leftOut, "left-out"),
  ]);
}

// Only the picked row is in the order of Tab, so the note is never far.
function row(code, review, isPicked, place, kind) {
  const { label, verdict } = code;
  const button = (command, text, name, more = {}) => {
    const id = `${command}-${label}${more.value ? `-${more.value}` : ""}`;
    return make("button", { id, "data-do": command, "aria-label": name, tabIndex: isPicked ? 0 : -1, ...more }, text);
  };
  const decide = [
    !kind && button("up", "↑", `Move up ${label}`),
    !kind && button("down", "↓", `Move down ${label}`),
    button("change", "Change", `Change ${label}`),
    button("accept", "Accept", `Accept ${label}`, { "aria-pressed": verdict === "accepted" }),
    !kind && button("reject", "Reject", `Reject ${label}`, { "aria-pressed": verdict === "rejected" }),
  ];
  const ancestors = code.ancestors.map((above) => `${above.label} ${above.description}`);
  const origin = code.score === null ? (code.in_file ? "Not suggested" : "Added") : `Score ${code.score.toFixed(2)}`;
  const detail = `${origin} · ${[code.chapter, ...ancestors].filter(Boolean).join(" › ")}`;
  const flags = [
    label === review.principal && flag("principal"),
    code.billable === false && flag("not billable", true),
    review.has_file_codes && !kind && source(code),
  ];
  const className = `${verdict ?? kind ?? "undecided"} ${isPicked ? "picked" : ""}`;
  const spoken = `${label} ${code.description}, ${verdict ?? (kind ? "left out" : "undecided")}`;
  return make(
    "li",
    { id: `code-${label}`, className, tabIndex: isPicked ? 0 : -1, "data-code": label, "aria-label": spoken },
    make(
      "div",
      { className: "name" },
      make("span", { className: "place quiet" }, place && `${place}`),
      make("b", {}, label),
      make("span", { className: "description" }, code.description),
    ),
    make("div", { className: "decide" }, ...(review.finished ? [] : decide)),
    make("div", { className: "detail", title: detail }, ...flags, make("span", { className: "quiet" }, detail)),
    code.reason && make("p", { className: "reason" }, code.reason),
    ...code.faults.map((fault) => make("p", { className: "fault" }, fault.reason)),
    evidence(code, review, button, isPicked),
  );
}

function source(code) {
  if (code.in_file) return code.is_suggested ? flag("in the file too") : flag("only in the file", true);
  return flag("not in the file", code.is_suggested);
}

// Every row has this line, so that picking one moves nothing under the pointer.
function evidence(code, review, button, isPicked) {
  const isOpen = isPicked && !review.finished;
  const canEdit = isOpen && code.verdict === "accepted";
  const link = (command, text, name = text, value = "") => button(command, text, name, { className: "link", value });
  const quotes = code.spans.map((span, index) =>
    make(
      "span",
      { className: "quote" },
      link("quote", excerpt(span), excerpt(span), `${index}`),
      canEdit && link("unquote", "×", `Remove the evidence ${excerpt(span)}`, `${index}`),
    ),
  );
  return make(
    "div",
    { className: "evidence row" },
    make(
      "div",
      { className: "quotes row" },
      ...quotes,
      !quotes.length && make("span", { className: "quiet" }, "No evidence"),
    ),
    isOpen && link("evidence", "Add selection", "Add selection as evidence"),
    canEdit && !code.is_procedure && code.label !== review.principal && link("principal", "Make principal"),
    isOpen && code.verdict && link("clear", "Clear", "Clear the decision"),
  );
}
