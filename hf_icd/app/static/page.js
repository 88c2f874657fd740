// What every part of the page uses. Text enters the page only as text nodes, never as HTML.

export const session = {};
export const part = (id) => document.getElementById(id);
export const nameOf = (reviewer) => reviewer.replace(/^(guest-.{6}).*/, "$1");

export function make(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const flag = (text, isWarning) => make("span", { className: isWarning ? "flag warning" : "flag" }, text);

export async function request(method, path, query = {}, body = undefined) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { method, body }).catch(() => {
    throw new Error("The server did not answer, so this was not saved. Try again when it is back.");
  });
  if (response.ok) return response;
  if (response.status === 401) location.reload();
  const { error = `The server answered with status ${response.status}.` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: response.status });
}

export const call = async (method, path, query, body) => (await request(method, `review/${path}`, query, body)).json();

export function say(text, isError = false) {
  Object.assign(part("message"), { textContent: text, className: isError ? "error" : "" });
}

// Steps run one at a time, so that quick keys and clicks reach the server in order.
let steps = Promise.resolve();
let waiting = 0;
export function step(work) {
  document.body.setAttribute("aria-busy", ++waiting > 0);
  say("");
  steps = steps
    .then(work)
    .catch((error) => say(error.message, true))
    .then(() => {
      keepFocus();
      document.body.setAttribute("aria-busy", --waiting > 0);
    });
}

export function show(view) {
  for (const id of ["intake", "list", "desk"]) part(id).hidden = id !== view;
  if (view !== "desk") history.replaceState(null, "");
  firstStop()?.focus({ preventScroll: true });
}

const isShown = (node) => node.getClientRects().length > 0;
const STOPS = ["[data-first]", "#standing", "#codes .picked", "#codes", "#next"];
const firstStop = () => STOPS.flatMap((stop) => [...document.querySelectorAll(stop)]).find(isShown);

// Focus that was on something that has gone moves to where the work is.
export function keepFocus() {
  const focused = document.activeElement;
  if (!focused || focused === document.body || !isShown(focused)) firstStop()?.focus({ preventScroll: true });
}

// Draw a container again, and give focus to the successor of what had it.
export function redraw(container, children) {
  const focused = container.contains(document.activeElement) && document.activeElement.id;
  const top = container.scrollTop;
  container.replaceChildren(...children.filter(Boolean));
  container.scrollTop = top;
  if (focused) part(focused)?.focus({ preventScroll: true });
}

export function answerOf(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

export function ask(question, agreement) {
  part("asked").textContent = question;
  part("agree").textContent = agreement;
  return answerOf(part("question"));
}

// What the first click of a double click does may put something else under the pointer, so the second is dropped.
for (const type of ["mousedown", "click"]) {
  const drop = (event) => {
    const selectsWords = event.target.closest(type === "click" ? "input, textarea" : "input, textarea, #note");
    if (event.detail < 2 || selectsWords) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener(type, drop, true);
}
