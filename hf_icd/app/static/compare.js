// A lead's view of a note: who has it, and the finished reviews side by side.

import { ask, call, make, nameOf, part, redraw, session, show, step } from "./page.js";
import { layOut, openReview } from "./desk.js";
import { drawNote, revealPicked } from "./note.js";

export async function openComparison(number) {
  const note = await call("GET", `notes/${number}/reviews`);
  const isMine = note.reviewers.some((own) => own.name === session.name);
  layOut(note, null);
  drawNote(note.codes, null);
  part("standing").textContent = standing(note);
  part("code-it").textContent = isMine ? "Open my review" : "Code it myself";
  part("code-it").onclick = () => step(() => openReview(number, note.reviewers.length > 0));
  const names = note.reviewers.map((own) => make("th", {}, nameOf(own.name)));
  const choices = note.reviewers.map((own) => make("td", {}, choice(note, own)));
  redraw(
    part("comparison"),
    note.reviewers.length
      ? [
          make("thead", {}, make("tr", {}, make("th", {}, "Code"), ...names)),
          make("tbody", {}, ...note.codes.map((code) => row(note, code)), make("tr", {}, make("td"), ...choices)),
        ]
      : [],
  );
  show("desk");
}

function standing({ status, standing, decided_by, damaged }) {
  if (damaged.length) return `The review of ${damaged.map(nameOf).join(" and ")} is damaged in the server's database.`;
  if (status === "disputed") return "The reviews differ. The note is in no download until you choose one.";
  if (decided_by) return `${decided_by} chose the review of ${nameOf(standing)}.`;
  return status === "free" ? "Nobody has taken this note." : `This note is ${status}.`;
}

function row(note, code) {
  const onclick = () => (drawNote(note.codes, code.label), revealPicked());
  const cells = note.reviewers.map(({ name, finished }) =>
    make("td", {}, `${code.places[name] ?? (finished && !note.damaged.length ? "no" : "")}`),
  );
  const label = make("button", { className: "link", onclick }, code.label);
  return make(
    "tr",
    { className: code.differs ? "differs" : "" },
    make("th", {}, label, ` ${code.description}`),
    ...cells,
  );
}

function choice({ number, seen, status, standing, decided_by, damaged }, { name, finished }) {
  const button = (text, work) => {
    const onclick = () => step(() => work().finally(() => openComparison(number)));
    return make("button", { onclick, "aria-label": `${text}: ${nameOf(name)}` }, text);
  };
  if (!finished || damaged.includes(name)) {
    const free = async () => {
      if (!(await ask(`Take this note from ${nameOf(name)}? Their decisions on it are lost.`, "Take it back"))) return;
      await call("POST", `notes/${number}/give-back`, { reviewer: name });
    };
    return button("Take it back", free);
  }
  if (status !== "disputed" && (!decided_by || name === standing)) return decided_by ? "chosen" : "finished";
  return button("Use this review", () => call("POST", `notes/${number}/settle`, { reviewer: name, seen }));
}
