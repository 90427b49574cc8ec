"use strict";
// Talks to lfkit, and chooses what to show: the person's question, the answers so far, or how the run stands.

const ENDED = ["finished", "stopped", "failed"];
let person = sessionStorage.getItem("person");
let state = { version: -1, phase: "asking" };
let own = null; // the person's question
let answers = null; // the list, while they review it
let opened = null; // the one of those that they look at
let busy = false;

const current = () => (document.body.dataset.view === "question" ? (opened ?? own) : null);
const isOpen = () => state.phase === "asking" || state.phase === "last call";

async function send(action, fields = {}) {
  try {
    const response = await fetch(action, { method: "POST", body: new URLSearchParams({ person, ...fields }) });
    const reply = await response.json();
    if (response.ok) return reply;
    $("error").textContent = `Not saved: ${reply.error}.`;
  } catch {
    if (action !== "state") $("error").textContent = "Not saved: lfkit did not answer.";
    if (!ENDED.includes(state.phase)) update({ ...state, phase: "gone", question: null });
  }
  return null;
}

async function listen() {
  while (!ENDED.includes(state.phase)) {
    const reply = await send("state", { seen: state.version, ...(answers ? { reviewing: "" } : {}) });
    if (reply) update(reply);
    else await new Promise((retry) => setTimeout(retry, 1000));
  }
}

async function act(action, fields, then = () => {}) {
  if (busy) return ignored();
  busy = true;
  $("error").textContent = "";
  const reply = await send(action, fields);
  if (reply) then(reply);
  update(reply ?? state);
  busy = false;
}

function ignored() {
  $("error").textContent = "That key came before the next question was shown, so it was not used.";
}

function update(next) {
  if (next.version >= state.version) state = next;
  if (!isOpen()) answers = opened = null;
  const shown = state.question;
  if (shown?.id !== own?.id || JSON.stringify(shown?.cluster) !== JSON.stringify(own?.cluster)) {
    if (own?.hasDraft && !busy && shown?.id !== own.id) $("error").textContent = "The question was closed before what you had entered was saved.";
    const question = shown && new Question(shown, (fields) => act("answer", { question: shown.id, ...fields }, () => question.forget()));
    own = question;
  }
  Object.assign($("bar"), { max: state.total || 1, value: state.answered });
  $("count").textContent = `${state.answered} of ${state.total} answered`;
  $("last").replaceChildren(...(state.last ? ["Your last answer: ", isolated(state.last)] : []));
  $("undo").disabled = !state.turn || Boolean(answers);
  document.body.dataset.phase = isOpen() ? "open" : "over";
  show(opened ?? answers ?? own ?? state.phase);
}

// Draws only what is new, so that a poll disturbs neither the focus nor a selection.
let drawn = null;
function show(what) {
  const isNew = what !== drawn;
  drawn = what;
  document.body.dataset.view = what instanceof Question ? "question" : what === answers ? "answers" : "status";
  if (typeof what === "string") drawStatus();
  if (!isNew) return;
  document.body.dataset.tools = "";
  $("choices").replaceChildren();
  if (what === answers) drawAnswers();
  else if (what instanceof Question) what.draw(what.caption);
  else if (what === "last call") $("choices").append(button("Go on now", "g", () => act("stop"), "main"));
  if (answers) $("choices").append(button(opened ? "Keep it as it is" : "Back", "escape", back));
}

function statusText() {
  const saved = `${state.stored === 1 ? "1 answer is" : `${state.stored} answers are`} saved in ${state.log}.`;
  const resume = "Run the same command again to go on from there.";
  const when = state.seconds === null ? "when you say so" : `in ${state.seconds} s`;
  return {
    asking: state.elsewhere
      ? ["Waiting for the others…", "They hold the open questions. Yours appears here by itself."]
      : ["Choosing the next question…", "lfkit is learning from the answers. It appears here by itself."],
    "last call": ["No question is left", state.reason, `You can still undo or review. lfkit goes on with these answers ${when}.`],
    refitting: ["Working out the result…", state.reason, saved, "This page will say what came of them."],
    finished: ["All done", ...state.outcome, state.reason, saved, "To change one, run the command again with --revise. You can close this page."],
    stopped: ["Stopped", "lfkit was interrupted before it finished.", saved, resume],
    failed: ["lfkit stopped with an error", ...state.outcome, saved, resume],
    gone: ["lfkit is no longer running", state.log ? saved : "", "Its terminal says why. If it did not finish, run the same command again to go on."],
  }[state.phase];
}

function drawStatus() {
  state.outcome ??= [];
  const [title, ...lines] = statusText().filter(Boolean);
  if ($("title").textContent !== title) $("title").textContent = title;
  if ($("lines").textContent !== lines.join("")) $("lines").replaceChildren(...lines.map((line) => element("p", "", line)));
}

function drawAnswers() {
  const line = (entry) => {
    const about = element("span", "about", ...entry.about.map((text) => element("span", "", isolated(...sentence(text)))));
    const open = element("button", "", about, element("b", "", isolated(entry.said)), element("span", "by", isolated(entry.by)));
    open.onclick = () => reopen(entry);
    return element("li", "", open);
  };
  $("list").replaceChildren(...answers.map(line));
  ($("list").querySelector("button") ?? document.querySelector("main")).focus();
}

function reopen({ id, by, said }) {
  const place = { question: id, by };
  const changed = (reply) => {
    opened?.forget();
    [opened, answers] = [null, reply.answers];
  };
  act("open", place, (reply) => {
    opened = new Question(reply.opened, (fields) => act("change", { ...place, ...fields }, changed));
    opened.caption = `${by} answered “${said}”. A new answer takes its place.`;
  });
}

function back() {
  if (opened) opened = null;
  else answers = null;
  $("error").textContent = "";
  update(state);
}

document.onmouseup = () => current() && $("selectable") && current().move(selectedSpan($("selectable")));
document.onkeydown = (event) => {
  if (event.key === "Escape" && event.target.matches("#value, textarea")) return document.querySelector("main").focus();
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.repeat || modified || event.target.matches("#name, #value, textarea") || $("confirm").open) return;
  const key = event.key.toLowerCase();
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key && one.offsetParent);
  if (key === "/" && current()?.target?.kind === "value") $("value").focus();
  else if (control) control.click();
  else return /^[ynu\d]$/.test(key) && drawn === "asking" ? ignored() : undefined;
  event.preventDefault();
};
$("span-tools").querySelectorAll("button").forEach((one, at) => (one.onclick = () => current().nudge(at >> 1, at % 2)));
$("undo").onclick = (event) => event.detail < 2 && act("undo", { turn: state.turn });
$("review").onclick = () => act("answers", {}, (reply) => ([opened, answers] = [null, reply.answers]));
$("stop").onclick = () => $("confirm").showModal();
$("really-stop").onclick = () => send("stop");
$("value").oninput = () => current().note({ value: $("value").value });
$("value-form").onsubmit = (event) => {
  event.preventDefault();
  current().answer("no");
};
$("welcome").onsubmit = (event) => {
  event.preventDefault();
  if (person) return;
  person = $("name").value.trim();
  sessionStorage.setItem("person", person);
  listen();
};
if (person) listen();
