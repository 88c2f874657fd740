// The list of notes, and the ways in which notes come and go.

import { ask, call, flag, make, nameOf, part, redraw, request, say, session, show, step } from "./page.js";
import { openComparison } from "./compare.js";
import { desk, openReview } from "./desk.js";

let page = { offset: 0, size: 0, total: 0 };

export async function showList() {
  const count = await drawList();
  show(count || session.role === "coder" ? "list" : "intake");
}

async function drawList(offset = page.offset) {
  const [q, status, reviewer] = ["filter", "filter-status", "filter-reviewer"].map((id) => part(id).value);
  const { notes, counts, reviewers, ...rest } = await call("GET", "notes", { q, status, reviewer, offset });
  const count = Object.values(counts).reduce((sum, own) => sum + own);
  const shown = Object.keys(counts).filter((name) => counts[name] || name === status);
  page = rest.page;
  offer("filter-status", "Any status", shown);
  offer("filter-reviewer", "Any reviewer", [...reviewers.map((own) => own.name), reviewer]);
  Object.assign(part("done"), { max: count || 1, value: counts.finished });
  part("counts").textContent = shown.map((name) => `${counts[name]} ${name}`).join(" · ") || "There are no notes yet.";
  part("workload").textContent = reviewers
    .map((own) => `${nameOf(own.name)}: ${own.finished} finished, ${own.open} open`)
    .join(" · ");
  part("position").textContent = notes.length
    ? `${page.offset + 1} to ${page.offset + notes.length} of ${page.total}`
    : "No note fits.";
  part("earlier").hidden = !page.offset;
  part("later").hidden = page.offset + page.size >= page.total;
  redraw(part("notes"), notes.map(row));
  return count;
}

function offer(id, any, values) {
  const { value } = part(id);
  part(id).replaceChildren(
    new Option(any, ""),
    ...[...new Set(values)].filter(Boolean).map((own) => new Option(nameOf(own), own)),
  );
  part(id).value = value;
}

function row(note) {
  const open = make("button", {
    id: `note-${note.number}`,
    className: "link",
    onclick: () => step(() => openListed(note)),
  });
  open.append(note.title || "Empty note");
  const status = flag(note.downloaded ? "downloaded" : note.status, note.status === "disputed");
  const names = note.reviewers.map((own) => nameOf(own.name) + (own.finished ? " ✓" : "")).join(", ");
  const cells = [open, note.id, note.batch, status, ...(session.role === "guest" ? [] : [names])];
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

// A lead looks without taking. A coder takes someone else's note only on purpose.
async function openListed({ number, is_queued, reviewers }) {
  const isOnlyMine = reviewers.length === 1 && reviewers[0].name === session.name;
  try {
    await (session.role === "lead" && !isOnlyMine ? openComparison(number) : openReview(number));
  } catch (error) {
    if (error.status === 409) {
      if (await ask(`${error.message} Code it too, as a second review?`, "Start a second review"))
        await openReview(number, true);
    } else if ([422, 500].includes(error.status)) {
      const givesBack = is_queued && session.role === "coder";
      if (!(await ask(error.message, givesBack ? "Give it back" : "Remove the note"))) return;
      await (givesBack ? call("POST", `notes/${number}/give-back`) : call("DELETE", `notes/${number}`));
      await showList();
    } else throw error;
  }
}

export async function openNext() {
  const { number } = await call("POST", "next", { after: part("desk").hidden ? 0 : desk.note.number });
  if (number !== null) return openReview(number);
  await showList();
  say("No other note is waiting for you.");
}

async function paste() {
  const { number, remarks } = await call("POST", "notes", {}, JSON.stringify({ text: part("paste").value }));
  part("paste").value = "";
  await openReview(number);
  say(remarks.join(" "));
}

async function upload(file) {
  if (file.size > session.max) throw new Error(`The limit for a file is ${session.max / 1e6} MB: split it.`);
  const columns = [...new FormData(part("column-names"))].map(([name, value]) => [name, value.trim()]);
  const { number, remarks } = await call("POST", "uploads", [["name", file.name], ...columns], file).catch(
    ({ message }) => {
      // The readers name the command line's options, which are boxes here.
      const reworded = message.replace(/--(\w+)-column/g, "the “$1 column” box");
      part("columns").open ||= reworded.includes("“");
      throw new Error(reworded);
    },
  );
  await (session.role === "lead" ? showList() : openReview(number));
  say(remarks.join(" "));
}

async function download() {
  const response = await request("GET", "review/download");
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: "reviewed-notes.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  await call("POST", "download/arrived", { receipt: response.headers.get("X-Receipt") });
  await drawList();
  say(response.headers.get("X-Remark"));
}

// A page can't tell whether the browser saved a download, or the reviewer cancelled it.
function aboutDownload({ last_download }) {
  if (!last_download) return "";
  const time = new Date(last_download).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return ` The last download was on ${time}. Do you have that file? If not, cancel and download again.`;
}

async function removeMany(only_finished) {
  const which = only_finished ? "the finished notes" : "all notes";
  const question = `Remove ${which}? Those that someone else has open, or with work that nobody has downloaded, stay.`;
  if (!(await ask(question + aboutDownload(await call("GET", "notes")), "Remove"))) return;
  const { removed, kept } = await call("DELETE", "notes", { only_finished });
  await showList();
  say(`Notes removed: ${removed}.` + (kept ? ` Kept, because they are open or not downloaded: ${kept}.` : ""));
}

function removeOne() {
  const question = "Remove this note and its decisions? This can't be undone.";
  return letGo(question + aboutDownload(desk.review ?? desk.note), "Remove", "DELETE", "");
}

async function letGo(question, agreement, method, path) {
  if (!(await ask(question, agreement))) return;
  await call(method, `notes/${desk.note.number}${path}`);
  await showList();
}

const STEPS = {
  "show-list": async () => (await drawList(), show("list")),
  "show-intake": () => show("intake"),
  "show-reviews": () => openComparison(desk.note.number),
  next: openNext,
  suggest: paste,
  download,
  earlier: () => drawList(Math.max(page.offset - page.size, 0)),
  later: () => drawList(page.offset + page.size),
  "remove-finished": () => removeMany(true),
  "remove-all": () => removeMany(false),
  remove: removeOne,
  "give-back": () =>
    letGo("Give this note back to the queue? Your decisions on it are lost.", "Give it back", "POST", "/give-back"),
};
for (const [id, work] of Object.entries(STEPS)) part(id).onclick = () => step(work);
for (const id of ["filter", "filter-status", "filter-reviewer"]) part(id).oninput = () => step(() => drawList(0));
part("choose-file").onclick = () => part("file").click();
part("column-names").onsubmit = (event) => event.preventDefault();
part("file").onchange = ({ target }) => {
  const [file] = target.files;
  if (file) step(() => upload(file).finally(() => (target.value = "")));
};
