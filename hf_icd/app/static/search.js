// The search box. It adds a code, or changes one: then its list opens at once, with that code's relatives.

import { flag, make, part, say, step } from "./page.js";
import { followSelection } from "./note.js";

const [box, found] = [part("search"), part("found")];
let job = null; // { find(query), choose(label), title }
let entries = [];
let active = 0;
let listed = null; // The query that `entries` answer.
let timer;

export function startSearch(wanted) {
  closeSearch();
  job = wanted;
  draw();
  box.focus({ preventScroll: true });
  box.scrollIntoView({ block: "nearest" });
  if (job.title) step(list);
}

export function closeSearch() {
  clearTimeout(timer);
  [job, entries, listed, box.value] = [null, [], null, ""];
  draw();
}

async function list() {
  const [asked, query] = [job, box.value];
  const answer = asked && (query.trim() || asked.title) ? await asked.find(query) : null;
  if (asked !== job || query !== box.value) return;
  [entries, listed, active] = [answer ?? [], answer && query, 0];
  found.replaceChildren(...entries.map(option));
  draw();
}

function option(entry, index) {
  const text = make("span", {}, entry.description, entry.billable === false && flag("not billable", true));
  const onclick = () => choose(async () => entry);
  const properties = { id: `found-${index}`, role: "option", "data-code": entry.label, onclick };
  return make("div", properties, make("b", {}, entry.label), text);
}

function draw() {
  part("chooser").hidden = listed === null;
  box.placeholder = job?.title ? "Type to narrow the list" : "Add a code: search by words, shorthand or code";
  found.hidden = !entries.length;
  part("chooser-title").textContent = entries.length
    ? (job.title ?? "Add a code")
    : "No code matches. Try other words.";
  box.setAttribute("aria-expanded", entries.length > 0);
  box.setAttribute("aria-activedescendant", entries.length ? `found-${active}` : "");
  [...found.children].forEach((node, index) => node.setAttribute("aria-selected", index === active));
  found.children[active]?.scrollIntoView({ block: "nearest" });
}

function choose(entry) {
  const finish = job.choose();
  closeSearch();
  leave();
  step(async () => {
    const chosen = await entry();
    if (!chosen) throw new Error("No code matches. Try other words.");
    await finish(chosen.label);
  });
}

const leave = () => (document.querySelector("#codes .picked") ?? part("codes")).focus({ preventScroll: true });

export function setUpSearch(adding) {
  box.oninput = () => {
    job ??= adding();
    clearTimeout(timer);
    timer = setTimeout(() => list().catch((error) => say(error.message, true)), 150);
  };
  box.onkeydown = (event) => {
    const [by, query, asked] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], box.value, job];
    if (by && entries.length) {
      active = (active + by + entries.length) % entries.length;
      draw();
    } else if (event.key === "Enter" && !event.isComposing && job && (query.trim() || listed !== null)) {
      const shown = listed === query && entries[active]; // Enter may come before the list does.
      choose(async () => shown || (await asked.find(query))[0]);
    } else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  };
  box.onblur = () => document.hasFocus() && (closeSearch(), followSelection());
  part("chooser").onmousedown = (event) => event.preventDefault(); // Focus stays in the box.
}
