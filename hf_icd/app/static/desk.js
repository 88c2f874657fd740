// One note under review. The server holds every decision, and answers each change with the whole review.

import { ask, call, part, say, session, show, step } from "./page.js";
import { drawCodes } from "./codes.js";
import {
  drawNote,
  dropSelection,
  focusMark,
  marks,
  nextMention,
  revealPicked,
  setText,
  takeSelection,
} from "./note.js";
import { closeSearch, setUpSearch, startSearch } from "./search.js";

export const desk = { note: null, review: null, picked: null, showsLeftOut: false };
const rows = () => [...desk.review.codes, ...(desk.showsLeftOut ? desk.review.left_out : [])];
const codeOf = (label) => rows().find((code) => code.label === label);

// Show a note, with its review or, for a lead, with everyone's.
export function layOut(note, review) {
  Object.assign(desk, { note, review, picked: null });
  part("title").textContent = part("title").title = note.title || "Empty note";
  part("note-id").textContent = part("note-id").title = note.id;
  part("coding").hidden = !review;
  part("comparing").hidden = Boolean(review);
  part("show-reviews").hidden = !review || session.role !== "lead";
  part("give-back").hidden = true;
  part("remove").hidden = note.is_queued && session.role !== "lead";
  history.replaceState({ number: note.number, compares: !review }, "");
  closeSearch();
  part("desk").hidden = false;
  setText(note.text);
}

export async function openReview(number, second = false) {
  const review = await call("POST", `notes/${number}/open`, { second });
  layOut(review, review);
  desk.picked = (review.codes.find((code) => !code.verdict) ?? review.codes[0])?.label;
  draw();
  part("codes").scrollTop = 0;
  show("desk");
  revealRow();
}

function draw() {
  const { review, picked } = desk;
  const { codes, weaker, finished } = review;
  const undecided = codes.filter((code) => !code.verdict).length;
  const accepted = codes.filter((code) => code.verdict === "accepted");
  drawNote(
    rows().filter((code) => code.verdict !== "rejected" || code.label === picked),
    picked,
  );
  drawCodes(review, picked, desk.showsLeftOut);
  part("setting-label").hidden = !session.has_settings;
  part("setting").value = review.setting;
  part("setting").options[0].text =
    review.setting === "auto" && review.read_as ? `Read as ${review.read_as}` : "Tell from the note";
  part("search").readOnly = part("setting").disabled = finished;
  Object.assign(part("slider"), { max: weaker.length, disabled: finished || !weaker.length });
  part("slider").value = weaker.filter((score) => score >= review.cutoff).length;
  drawCutoff();
  part("show-left-out").textContent = `Left out (${review.left_out.length})`;
  part("show-left-out").setAttribute("aria-expanded", desk.showsLeftOut);
  part("show-left-out").hidden = !review.is_claim;
  part("checks").textContent = checks(accepted.filter((code) => code.faults.length).map((code) => code.label));
  part("progress").textContent = `${accepted.length} accepted · ${finished ? "finished" : `${undecided} to decide`}`;
  part("reopen").hidden = !finished;
  part("give-back").hidden = finished || !review.is_queued;
  const unavailable = { undo: !review.can_undo, "reject-rest": !undecided, finish: undecided > 0 };
  for (const [id, isOff] of Object.entries(unavailable)) {
    part(id).hidden = finished;
    part(id).setAttribute("aria-disabled", isOff); // Unlike `disabled`, this keeps focus.
  }
}

function checks(marked) {
  const found = marked.length
    ? `The checks mark ${marked.join(", ")}.`
    : "The checks find nothing in the accepted codes.";
  const limit = desk.review.has_notes ? "" : " This catalogue has no Excludes1 notes to check.";
  return [desk.review.edition, found + limit].filter(Boolean).join(" · ");
}

const sliderScore = () => desk.review.weaker[part("slider").valueAsNumber - 1] ?? desk.review.threshold;
const drawCutoff = () => (part("cutoff").textContent = `Scores down to ${sliderScore().toFixed(2)}`);
const pickedRow = () => part("codes").querySelector(".picked");
const revealRow = () => pickedRow()?.scrollIntoView({ block: "nearest" });

// Focus follows the pick, unless the reviewer is typing or in the note.
function pick(label, { follow = true } = {}) {
  desk.picked = label;
  draw();
  if (follow && document.activeElement !== part("search")) pickedRow()?.focus({ preventScroll: true });
  revealRow();
}

function visit(code) {
  if (!code) return;
  pick(code.label);
  revealPicked();
}

function nextUndecided() {
  const { codes } = desk.review;
  const from = codes.findIndex((code) => code.label === desk.picked) + 1;
  return [...codes.slice(from), ...codes.slice(0, from)].find((code) => !code.verdict);
}

async function act(action, picked = desk.picked) {
  desk.review = await call("POST", `notes/${desk.note.number}`, {}, JSON.stringify(action));
  desk.picked = codeOf(picked) ? picked : desk.review.codes[0]?.label;
  draw();
}

// A key goes on to the next undecided code. The note stays where it is.
const decide =
  (action) =>
  async (label, { byKey }) => {
    await act({ do: action, code: label }, label);
    if (byKey) pick(nextUndecided()?.label ?? label);
  };

const rearrange = (action) => async (label) => (await act({ do: action, code: label }, label), revealRow());
const neighbour = (by) => () => visit(rows()[rows().findIndex((code) => code.label === desk.picked) + by]);

// Each takes a code's label, and runs as a step.
const COMMANDS = {
  accept: decide("accept"),
  reject: decide("reject"),
  clear: (label) => act({ do: "undo", code: label }, label),
  up: rearrange("up"),
  down: rearrange("down"),
  principal: rearrange("principal"),
  below: neighbour(1),
  above: neighbour(-1),
  visit: (label) => visit(codeOf(label)),
  undecided: () => (nextUndecided() ? visit(nextUndecided()) : say("Every code is decided.")),
  mention: () => nextMention(1),
  "earlier-mention": () => nextMention(-1),
  across: () => (part("note").contains(document.activeElement) ? pick(desk.picked) : part("note").focus()),
  quote(label, { value }) {
    pick(label);
    focusMark(marks().find((mark) => mark.from === codeOf(label).spans[value][0]));
  },
  unquote: (label, { value }) => act({ do: "accept", code: label, spans: codeOf(label).spans.toSpliced(value, 1) }),
  async evidence(label, { span }) {
    if (!span) throw new Error("Select words in the note first.");
    await act({ do: "accept", code: label, spans: [...codeOf(label).spans, span] }, label);
  },
  "reject-rest": () => act({ do: "reject_rest" }),
  reopen: () => act({ do: "reopen" }),
  async undo() {
    const before = desk.review.codes;
    const state = ({ label, verdict, spans } = {}) => JSON.stringify([label, verdict, spans]);
    await act({ do: "back" });
    const changed = desk.review.codes.find((code, index) => state(code) !== state(before[index]));
    if (changed) pick(changed.label, { follow: document.activeElement !== part("undo") });
  },
  "show-left-out"() {
    desk.showsLeftOut = !desk.showsLeftOut;
    desk.picked = (codeOf(desk.picked) ?? rows()[0])?.label;
    draw();
    part("codes").querySelector(".left-out")?.scrollIntoView({ block: "nearest" });
  },
  async finish() {
    const { unbillable, codes, finished } = desk.review;
    const warns = !finished && unbillable.length > 0 && codes.every((code) => code.verdict);
    if (
      warns &&
      !(await ask(`Not billable: ${unbillable.join(", ")}. Finish the note all the same?`, "Finish anyway"))
    ) {
      return pick(unbillable[0]);
    }
    await act({ do: "finish", anyway: warns });
    say("The note is finished.");
    part("next").focus();
  },
};

// Run a command on a code, or else on the one that is picked when its turn comes.
export function run(name, label, more = {}) {
  if (!desk.review || part("desk").hidden) return;
  if (name === "add" || name === "change") return search(name, label);
  if (name === "evidence") more.span = takeSelection();
  const { number } = desk.note;
  step(async () => {
    if (number !== desk.note.number || !desk.review) throw new Error("Another note was opening, so that was ignored.");
    await COMMANDS[name](label ?? desk.picked, more);
  });
}

// The box takes focus at once, so that the letters that follow are not taken for keys.
function search(name, label) {
  if (desk.review.finished) {
    part("search").focus();
    return say("This note is finished: press Esc, and reopen it to change it.", true);
  }
  if (name === "add") return startSearch(adding());
  step(() => {
    label ??= desk.picked;
    if (!label) throw new Error("There is no code to change.");
    job.title = `Change ${label} to…`;
    pick(label);
  });
  const job = {
    title: "Change the code to…",
    find: (q) => call("GET", `notes/${desk.note.number}/search`, { q, near: label ?? desk.picked }),
    choose: () => async (code) => (await act({ do: "replace", parent: label, code }, code), pick(code)),
  };
  startSearch(job);
}

function adding() {
  return {
    find: (q) => call("GET", `notes/${desk.note.number}/search`, { q }),
    choose(span = takeSelection()) {
      return async (code) => {
        await act({ do: "accept", code, spans: span && [...(codeOf(code)?.spans ?? []), span] }, code);
        pick(code);
      };
    },
  };
}

function pickMark(mark) {
  if (!desk.review) return;
  step(() => pick(mark.labels[(mark.labels.indexOf(desk.picked) + 1) % mark.labels.length], { follow: false }));
}

part("codes").onclick = ({ target }) => {
  const [label, button] = [target.closest("li")?.dataset.code, target.closest("button")];
  if (button) return run(button.dataset.do, label, { value: button.value });
  if (label) run("visit", label);
  if (codeOf(label)?.billable === false && codeOf(label).verdict !== "rejected" && !desk.review.finished)
    run("change", label);
};
part("note").onclick = ({ target }) => target.labels && getSelection().isCollapsed && pickMark(target);
part("note").onkeydown = (event) => {
  const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
  if (by) focusMark(marks().at((marks().indexOf(event.target) + by) % marks().length));
  else if (event.target.labels && ["Enter", " "].includes(event.key)) pickMark(event.target);
  else if (event.key === "Escape") dropSelection();
  else return;
  event.preventDefault();
};
for (const id of ["undo", "reject-rest", "finish", "reopen", "show-left-out"]) part(id).onclick = () => run(id);
part("slider").oninput = drawCutoff;
part("slider").onchange = (_, cutoff = sliderScore()) => step(() => act({ do: "slide", cutoff }));
part("setting").onchange = ({ target: { value } }) =>
  step(async () => {
    try {
      desk.review = await call("POST", `notes/${desk.note.number}/open`, { setting: value });
      desk.picked = (codeOf(desk.picked) ?? rows()[0])?.label;
      say("The note was coded again. Your decisions stay, but Undo can't go back past this.");
    } finally {
      draw();
    }
  });
setUpSearch(adding);
