"use strict";
// Records reach the page only as text nodes, never as HTML.

const $ = (id) => document.getElementById(id);
let person = sessionStorage.getItem("person");
let state = { version: -1, question: null };
let span = null;
let busy = false;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

async function send(action, fields = {}) {
  try {
    const response = await fetch(action, { method: "POST", body: new URLSearchParams({ person, ...fields }) });
    const reply = await response.json();
    if (!response.ok) $("error").textContent = `Not saved: ${reply.error}`;
    else if (reply.version >= state.version) show(reply);
    return response.ok;
  } catch {
    if (!state.finished) document.body.dataset.view = "gone";
    return false;
  }
}

async function listen() {
  while (!state.finished) {
    if (!(await send("state", { seen: state.version }))) await new Promise((retry) => setTimeout(retry, 1000));
  }
}

async function act(action, fields, report) {
  if (busy) return;
  busy = true;
  $("error").textContent = "";
  if (await send(action, fields)) $("last").textContent = report;
  busy = false;
}

function answer(choice) {
  if (!state.question) return;
  const fields = { question: state.question.id };
  if (choice !== null) {
    fields.choice = choice;
    fields.correction = span ? span.join(":") : choice === "yes" ? "" : $("value").value.trim();
  }
  act("answer", fields, `Last answer: ${choice ?? "unsure"}`);
}

function show(next) {
  const isNew = next.question && next.question.id !== state.question?.id;
  state = next;
  document.body.dataset.view = state.finished ? "finished" : state.question ? "question" : "waiting";
  Object.assign($("bar"), { max: state.total || 1, value: state.answered });
  $("count").textContent = `${state.answered} of ${state.total} answered`;
  $("undo").disabled = !state.undoable;
  if (isNew) draw(state.question);
}

function draw(question) {
  span = null;
  $("value").value = "";
  document.activeElement.blur();
  $("question").className = question.rule ? "rule" : (question.target?.kind ?? "");
  $("heading").textContent = question.heading;
  $("explanation").textContent = question.explanation;
  $("card").replaceChildren(question.rule ? examplesTable(question.cards) : itemTable(question.cards[0], question.target));
  $("choices").replaceChildren(...question.choices.map(choiceButton), choiceButton([null, "u"]));
  $("choices").className = question.choices.length > 5 ? "many" : "";
  document.querySelector("main").scrollTop = 0;
}

function choiceButton([choice, key]) {
  const isVerdict = choice === "yes" || choice === "no";
  const label = isVerdict ? choice[0].toUpperCase() + choice.slice(1) : (choice ?? "Unsure");
  const button = element("button", isVerdict ? choice : "", label, key ? element("kbd", "", key.toUpperCase()) : "");
  button.dataset.key = key;
  // The second click of a double click would land on the next question.
  button.onclick = (event) => event.detail < 2 && answer(choice);
  return button;
}

function marked(pieces) {
  return pieces.map(([text, mark]) => (mark ? element("mark", mark, text) : text));
}

function cell(row, record) {
  const pieces = row?.cells[record] ?? [];
  const blank = element(row?.highlighted ? "mark" : "span", row?.highlighted ? "highlight blank" : "blank", "blank");
  const text = element("div", "", ...(pieces.length ? marked(pieces) : [blank]));
  text.dir = "auto";
  return element("td", "", text);
}

function itemTable(rows, target) {
  const lines = rows.map((row) => {
    const cells = row.cells.map((_, record) => cell(row, record));
    if (target?.kind === "span" && row.field === target.field) cells[0].firstChild.id = "selectable";
    return element("tr", "", element("th", "", row.field), ...cells);
  });
  return element("table", "item", element("tbody", "", ...lines));
}

function examplesTable(cards) {
  const fields = [...new Set(cards.flat().map((row) => row.field))];
  const head = element("tr", "", element("th", ""), ...fields.map((field) => element("th", "", field)));
  const examples = cards.map((rows, position) => {
    const lines = (rows[0]?.cells ?? []).map((_, record) => {
      const cells = fields.map((field) => cell(rows.find((row) => row.field === field), record));
      return element("tr", "", element("th", "", record ? "" : position + 1), ...cells);
    });
    return element("tbody", "", ...lines);
  });
  return element("table", "examples", element("thead", "", head), ...examples);
}

function takeSelection() {
  const text = $("selectable");
  const selection = getSelection();
  if (!text || selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(text)) return;
  const chosen = selection.getRangeAt(0);
  const letters = [...text.textContent]; // Python counts code points, not UTF-16 units
  const offset = (node, at) => {
    const before = new Range();
    before.setStart(text, 0);
    before.setEnd(node, at);
    return Math.min([...before.toString()].length, letters.length);
  };
  let start = offset(chosen.startContainer, chosen.startOffset);
  let end = offset(chosen.endContainer, chosen.endOffset);
  while (start < end && !letters[start].trim()) start++;
  while (start < end && !letters[end - 1].trim()) end--;
  if (start === end) return;
  span = [start, end];
  const part = (from, to) => letters.slice(from, to).join("");
  text.replaceChildren(...marked([[part(0, start)], [part(start, end), "highlight"], [part(end)]]));
  selection.removeAllRanges();
}

document.onmouseup = takeSelection;
document.onkeydown = (event) => {
  if (event.key === "Escape" && event.target === $("value")) event.target.blur();
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (event.repeat || modified || event.target.matches("input") || $("confirm").open) return;
  const key = event.key.toLowerCase();
  if (key === "/" && state.question?.target?.kind === "value") {
    event.preventDefault();
    $("value").focus();
  } else if (key === "z") $("undo").click();
  else [...$("choices").children].find((button) => button.dataset.key === key)?.click();
};
$("undo").onclick = () => act("undo", {}, "Answer taken back");
$("stop").onclick = () => $("confirm").showModal();
$("really-stop").onclick = () => send("stop");
$("value-form").onsubmit = (event) => {
  event.preventDefault();
  if ($("value").value.trim() && state.question.choices.some(([choice]) => choice === "no")) answer("no");
  else $("value").blur();
};
$("welcome").onsubmit = (event) => {
  event.preventDefault();
  if (person) return;
  person = $("name").value.trim();
  sessionStorage.setItem("person", person);
  listen();
};
if (person) listen();
