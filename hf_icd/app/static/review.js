// The page's state and its calls to the server, which holds every decision. Gradio provides `element`.

const page = { notes: [], number: null, note: null, characters: [], picked: null, selected: null, maxBytes: Infinity };
const part = (id) => element.querySelector(`#${CSS.escape(id)}`);

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server did not answer, so this was not saved. Try again when it is back.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The server answered with status ${response.status}.`);
}

const call = async (method, path, body) => (await request(`review/${path}`, { method, body })).json();
const searchCodes = async (query, more) => (await request(`codes?q=${encodeURIComponent(query)}&${more}`)).json();

function say(text, isError = false) {
  Object.assign(part("message"), { textContent: text, hidden: !text, className: isError ? "error" : "" });
}

function showError(error) {
  say(error.message, true);
}

// Steps run one at a time, so that quick clicks reach the server in order.
let steps = Promise.resolve();
let waiting = 0;
function step(work) {
  waiting++;
  part("review").ariaBusy = true;
  say("");
  steps = steps.then(work).catch(showError).then(() => {
    draw();
    part("review").ariaBusy = --waiting > 0;
  });
  return steps;
}

function act(action, picked) {
  const number = page.number;
  return step(async () => {
    if (number !== page.number) throw new Error("Another note was opening, so that click was ignored.");
    page.note = await call("POST", `notes/${number}`, JSON.stringify(action));
    page.notes.find((note) => note.number === number).finished = page.note.finished;
    page.picked = picked ?? page.picked;
  }).then(() => picked && showPicked());
}

async function loadNotes(wanted) {
  const { notes, model, stored, max } = await call("GET", "notes");
  const kept = stored ? "Reviews are saved on the server." : "Reviews are lost when the server stops: download them.";
  part("model").textContent = [`Model: ${model.name}`, model.catalog_edition, kept].filter(Boolean).join(" · ");
  Object.assign(page, { notes, maxBytes: max, number: null, note: null });
  const note = notes.find((note) => note.number === wanted) ?? notes.find((note) => !note.finished) ?? notes[0];
  part("intake").hidden = Boolean(note);
  if (note) await openNote(note.number);
}

async function openNote(number) {
  // If the note can't be opened, the reviewer can still step past it or remove it.
  Object.assign(page, { number, note: null, characters: [], picked: null, selected: null });
  history.replaceState({ ...history.state, note: number }, "");
  closeSearch();
  draw();
  page.note = await call("POST", `notes/${number}/open`);
  page.characters = Array.from(page.note.text);
  part("note").scrollTop = part("codes").scrollTop = 0;
}

async function addNotes(path, body) {
  const { number, remarks } = await call("POST", path, body);
  part("paste").value = "";
  await loadNotes(number);
  say(remarks.join(" "));
}

function pick(label) {
  page.picked = label;
  draw();
  showPicked();
}

function showPicked() {
  part("codes").querySelector("li.picked")?.scrollIntoView({ block: "nearest" });
  part("note").querySelector("mark.picked")?.scrollIntoView({ block: "nearest" });
}

function showEvidence(start) {
  part("note").querySelector(`mark[data-start="${start}"]`)?.scrollIntoView({ block: "center" });
}

function takeSelection() {
  const span = page.selected;
  page.selected = null;
  return span;
}

function draw() {
  const focused = document.activeElement?.id;
  drawNavigation();
  drawReview();
  drawSelection();
  if (focused) part(focused)?.focus({ preventScroll: true });
}

function drawNavigation() {
  const { notes, number } = page;
  const index = notes.findIndex((note) => note.number === number);
  const finished = notes.filter((note) => note.finished).length;
  part("desk").hidden = part("add-notes").hidden = !part("intake").hidden || !notes.length;
  part("back").hidden = part("remove-all").hidden = !notes.length;
  part("remove-finished").hidden = part("download").disabled = !finished;
  part("download").textContent = `Download ${finished} finished ${finished === 1 ? "note" : "notes"}`;
  part("notes").replaceChildren(...notes.map((note) => new Option((note.finished ? "✓ " : "") + note.id, note.number)));
  part("notes").selectedIndex = index;
  part("position").textContent = `${index + 1} of ${notes.length}`;
  part("previous").disabled = index <= 0;
  part("next").disabled = index === notes.length - 1;
}

function drawReview() {
  const { codes = [], conflicts = [], weaker = [], cutoff, finished = false } = page.note ?? {};
  const undecided = codes.filter((code) => !code.verdict).length;
  const accepted = codes.filter((code) => code.verdict === "accepted").length;
  const nothing = page.note ? "No code is suggested. Move the slider, or search for one." : "Waiting for the codes…";
  drawNote(part("note"), page.characters, codes, page.picked, pick);
  part("codes").replaceChildren(...(codes.length ? codes.map(codeCard) : [make("p", { className: "quiet" }, nothing)]));
  part("conflicts").replaceChildren(...conflicts.map(conflictWarning));
  part("search").disabled = !page.note || finished;
  Object.assign(part("slider"), { max: weaker.length, disabled: finished || !weaker.length });
  part("slider").value = weaker.filter((score) => score >= cutoff).length;
  drawCutoff();
  part("progress").textContent = `${accepted} accepted · ${finished ? "finished" : `${undecided} to decide`}`;
  part("reject-rest").hidden = part("finish").hidden = finished;
  part("reopen").hidden = !finished;
  part("reject-rest").disabled = !undecided;
  part("finish").disabled = !page.note || undecided > 0;
}

const sliderScore = () => page.note.weaker[part("slider").valueAsNumber - 1] ?? page.note.threshold;

function drawCutoff() {
  part("cutoff").textContent = page.note ? `Scores down to ${sliderScore().toFixed(2)}` : "";
}

function drawSelection() {
  part("selection").textContent = page.selected
    ? `Selected as evidence for the next code that you add: “${excerpt(page.characters, page.selected)}”`
    : "Select words in the note to give them as evidence.";
  if (part("add-evidence")) part("add-evidence").hidden = !page.selected;
}

let searchTimer;
function closeSearch() {
  part("search").value = "";
  part("found").hidden = true;
}

async function search() {
  const query = part("search").value;
  const entries = query.trim() ? await searchCodes(query, "limit=50") : [];
  if (query !== part("search").value) return;
  const choices = entries.map((entry) => choice(entry, () => addCode(entry.label)));
  const nothing = make("p", { className: "quiet" }, "No code matches. Try fewer words.");
  part("found").replaceChildren(...(choices.length ? choices : [nothing]));
  part("found").hidden = !query.trim();
  part("found").scrollTop = 0;
}

function addCode(label) {
  const known = page.note.codes.find((code) => code.label === label)?.spans ?? [];
  closeSearch();
  act({ do: "accept", code: label, spans: page.selected ? [...known, takeSelection()] : null }, label);
}

function move(by) {
  step(async () => {
    const note = page.notes[page.notes.findIndex((note) => note.number === page.number) + by];
    if (note) await openNote(note.number);
  });
}

function remove(question, path) {
  if (!confirm(`${question} This can't be undone.`)) return;
  step(async () => {
    await call("DELETE", path);
    await loadNotes(page.number);
  });
}

function showIntake(isShown) {
  part("intake").hidden = !isShown;
  say("");
  draw();
}

async function upload(file) {
  if (file.size > page.maxBytes) throw new Error(`The limit for a file is ${page.maxBytes / 1e6} MB: split it.`);
  const columns = Array.from(part("columns").querySelectorAll("input"), ({ name, value }) => [name, value.trim()]);
  await addNotes(`uploads?${new URLSearchParams([["name", file.name], ...columns])}`, file).catch(({ message }) => {
    // The readers name the command line's options, which are boxes here.
    const reworded = message.replace(/--(text|id|encounter|patient)-column/g, "the “$1 column” box");
    part("columns").open ||= reworded !== message;
    throw new Error(reworded);
  });
}

async function download() {
  const href = URL.createObjectURL(await (await request("review/download")).blob());
  make("a", { href, download: "reviewed-notes.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

part("add-notes").onclick = () => showIntake(true);
part("back").onclick = () => showIntake(false);
part("suggest").onclick = () => step(() => addNotes("notes", JSON.stringify({ text: part("paste").value })));
part("choose-file").onclick = () => part("file").click();
part("file").onchange = ({ target }) => {
  const [file] = target.files;
  if (file) step(() => upload(file).finally(() => (target.value = "")));
};
part("download").onclick = () => step(download);
part("previous").onclick = () => move(-1);
part("next").onclick = () => move(1);
part("notes").onchange = ({ target: { value } }) => step(() => openNote(Number(value)));
part("remove").onclick = () => remove("Remove this note and its decisions?", `notes/${page.number}`);
part("remove-finished").onclick = () => remove("Remove your finished notes?", "notes?only_finished=true");
part("remove-all").onclick = () => remove("Remove all your notes and decisions?", "notes");
part("slider").oninput = drawCutoff;
part("slider").onchange = () => act({ do: "slide", cutoff: sliderScore() });
part("reject-rest").onclick = () => act({ do: "reject_rest" });
part("finish").onclick = () => act({ do: "finish" });
part("reopen").onclick = () => act({ do: "reopen" });
part("search").oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => search().catch(showError), 150);
};
// The span is remembered, because the browser drops its selection when the reviewer types in the search box.
document.addEventListener("selectionchange", () => {
  const span = selectedSpan(part("note"), page.characters);
  if (span) page.selected = span;
  drawSelection();
});
part("note").onpointerdown = () => (takeSelection(), drawSelection());

step(() => loadNotes(history.state?.note));
