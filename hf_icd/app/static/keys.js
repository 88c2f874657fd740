// The keyboard. This table is also the page's help.

import { make, part } from "./page.js";
import { run } from "./desk.js";

const command = (name) => () => run(name, undefined, { byKey: true });
const press = (id) => () => part(id).click();
const search = () => (part("list").hidden ? run("add") : part("filter").focus());
const KEYS = [
  ["j", "Next code (or ↓)", command("below")],
  ["k", "Previous code (or ↑)", command("above")],
  ["n", "Next undecided code", command("undecided")],
  ["a", "Accept, and go to the next undecided code", command("accept")],
  ["r", "Reject, and go to the next undecided code", command("reject")],
  ["c", "Change to a related code", command("change")],
  ["/", "Search: ↓ and ↑ choose, Enter takes, Esc leaves", search],
  ["m", "Next mention of the code", command("mention")],
  ["M", "Previous mention", command("earlier-mention")],
  ["t", "To the note and back. There, → and ← go through the highlights", command("across")],
  ["e", "Accept with the selected words as evidence", command("evidence")],
  ["J", "Move the code down the claim", command("down")],
  ["K", "Move it up", command("up")],
  ["p", "Make it the principal diagnosis", command("principal")],
  ["o", "Show what a rule left out", command("show-left-out")],
  ["R", "Reject the rest", command("reject-rest")],
  ["u", "Undo", command("undo")],
  ["f", "Finish the note", command("finish")],
  ["g", "Go to the next note", press("next")],
  ["l", "List of notes", press("show-list")],
  ["?", "These keys", press("show-keys")],
];
const ARROWS = { ArrowDown: "j", ArrowUp: "k" };
const REPEATED = "jkmMJK";

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Enter" && event.repeat) return event.preventDefault();
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.closest("input:not([type=range]), textarea, select, dialog")) return;
  const wanted = (target.closest("#codes") && ARROWS[key]) || key;
  const [, , work] = KEYS.find(([own]) => own === wanted) ?? [];
  if (!work) return;
  event.preventDefault();
  if (!event.repeat || REPEATED.includes(wanted)) work();
});

for (const [key, meaning] of KEYS) {
  part("key-list").append(make("dt", {}, /[A-Z]/.test(key) ? `Shift ${key}` : key), make("dd", {}, meaning));
}
part("show-keys").onclick = () => part("keys").showModal();
