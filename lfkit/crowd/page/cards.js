"use strict";
// Records as tables. They reach the page only as text nodes, never as HTML.

const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// Keeps right-to-left text from reordering what is around it.
const isolated = (...text) => element("bdi", "", ...text);

// A sentence, with each of the user's quoted names isolated.
const sentence = (text) => text.split(/(?<=“)(.*?)(?=”)/).map((part, at) => (at % 2 ? isolated(part) : part));

function button(label, key, action, className = "") {
  const node = element("button", className, isolated(...sentence(label)), key ? element("kbd", "", key.slice(0, 3).toUpperCase()) : "");
  Object.assign(node, { type: "button" }).dataset.key = key;
  // The second click of a double click would land on the next question.
  node.onclick = (event) => event.detail < 2 && action();
  return node;
}

function marked(pieces) {
  return pieces.map(([text, mark]) => (mark ? element("mark", mark, text) : text));
}

function cell(row, record, proposed = null) {
  const pieces = row?.cells[record] ?? [];
  const blank = element(row?.highlighted ? "mark" : "span", row?.highlighted ? "highlight blank" : "blank", "blank");
  const text = Object.assign(element("div", "", ...(pieces.length ? marked(pieces) : [blank])), { dir: "auto" });
  const change = row?.highlighted && proposed !== null;
  const length = text.textContent.length;
  return element("td", length > 80 ? "long" : length > 20 ? "medium" : "", text, change ? element("div", "new", "→ ", isolated(proposed || "blank")) : "");
}

const highlightedFirst = (rows) => rows.toSorted((one, other) => other.highlighted - one.highlighted);

function itemTable({ ids, rows }, { target, sources }) {
  const titles = ids.map((id, side) => element("th", "", isolated(sources[side] ?? sources[0] ?? ""), " id ", isolated(id)));
  const lines = highlightedFirst(rows).map((row) => {
    const cells = row.cells.map((_, record) => cell(row, record));
    if (target?.kind === "span" && row.field === target.field) cells[0].firstChild.id = "selectable";
    return element("tr", "", element("th", "", isolated(row.field)), ...cells);
  });
  const head = titles.length ? element("thead", "", element("tr", "", element("th", ""), ...titles)) : "";
  return element("table", "item", head, element("tbody", "", ...lines));
}

// Records as rows. Each group is a list of lines, and a line is its title, its card and which of the card's records.
function grid(groups) {
  const rows = groups.flat().flatMap(([, card]) => card.rows);
  const fields = [...new Set(highlightedFirst(rows).map((row) => row.field))];
  const head = element("tr", "", element("th", ""), ...fields.map((field) => element("th", "", isolated(field))));
  const line = ([title, card, record]) => {
    const cells = fields.map((field) => cell(card.rows.find((row) => row.field === field), record, card.new));
    return element("tr", "", element("th", "", title), ...cells);
  };
  const bodies = groups.map((lines) => element("tbody", "", ...lines.map(line)));
  return element("table", "examples", element("thead", "", head), ...bodies);
}

function examplesTable(cards) {
  return grid(cards.map((card, at) => (card.rows[0]?.cells ?? []).map((_, record) => [record ? "" : at + 1, card, record])));
}

function clusterTable(members, strays) {
  const plain = (row) => ({ ...row, cells: [row.cells[0].map(([text]) => [text, ""])] });
  const first = { rows: members[0].rows.map(plain), new: null };
  const title = (member, at) => {
    if (member.said) return element("span", "", isolated(member.ids[1]), ` (answered ${member.said})`);
    const box = Object.assign(element("input", ""), { type: "checkbox", value: at, checked: strays.includes(at) });
    box.dataset.key = at < 9 ? at + 1 : "";
    return element("label", "", box, at < 9 ? element("kbd", "", at + 1) : "", isolated(member.ids[1]));
  };
  const lines = members.map((member, at) => [[title(member, at), member, 1]]);
  const table = grid([[[isolated(members[0].ids[0]), first, 0]], ...lines]);
  table.classList.add("cluster");
  return table;
}
