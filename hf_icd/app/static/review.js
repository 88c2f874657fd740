// Starting the page, and signing out.

import { answerOf, call, part, request, say, session, step } from "./page.js";
import { openComparison } from "./compare.js";
import { openReview } from "./desk.js";
import { showList } from "./queue.js";
import "./keys.js";

async function start() {
  Object.assign(session, await call("GET", "session"));
  const { name, role, model, stored, adoptable } = session;
  const kept = stored ? "Reviews are saved on the server." : "Reviews are lost when the server stops: download them.";
  part("model").textContent = `Model: ${model.name} · ${kept}`;
  part("who").textContent = role === "guest" ? "" : `${name}, ${role}`;
  part("sign-out").textContent = role === "guest" ? "Your key, and sign-out" : "Sign out";
  part("adopt").textContent = `Take over this browser's ${adoptable} earlier notes`;
  part("adopt").hidden = !adoptable;
  for (const node of document.querySelectorAll("[data-manager]")) node.hidden = role === "coder";
  for (const node of document.querySelectorAll("[data-team]")) node.hidden = role === "guest";
  const { number, compares } = history.state ?? {};
  await (number ? (compares ? openComparison : openReview)(number).catch(showList) : showList());
}

async function signOut() {
  part("own-key").value = session.key;
  const wish = session.key ? await answerOf(part("guest")) : "leave";
  if (!wish) return;
  if (wish === "use") await call("POST", "session/key", {}, JSON.stringify({ key: part("other-key").value }));
  else await request("POST", "logout");
  history.replaceState(null, "");
  location.reload();
}

async function adopt() {
  const { adopted } = await call("POST", "session/adopt");
  await start();
  say(`Notes that are now yours: ${adopted}.`);
}

part("sign-out").onclick = () => step(signOut);
part("adopt").onclick = () => step(adopt);
step(start);
