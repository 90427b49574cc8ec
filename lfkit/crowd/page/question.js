"use strict";
// The question on the screen, and what the person has entered for it so far. That draft outlives a reload.

const BLANK = '""';

class Question {
  // `submit` takes the fields of the answer.
  constructor(shown, submit) {
    Object.assign(this, shown, { submit });
    this.draft = JSON.parse(sessionStorage.getItem(this.id)) ?? { value: "", span: null, strays: [] };
  }

  get hasDraft() {
    return Boolean(this.draft.value || this.draft.span || this.draft.strays.length || this.draft.mended);
  }

  note(changes) {
    sessionStorage.setItem(this.id, JSON.stringify(Object.assign(this.draft, changes)));
  }

  forget() {
    sessionStorage.removeItem(this.id);
    this.draft = { value: "", span: null, strays: [] };
  }

  draw(kind = this.rule ? "Examples of a rule" : "") {
    const whole = this.cluster && (this.draft.whole ?? this.cluster.wanted);
    document.body.dataset.tools = this.target?.kind ?? "";
    $("kind").textContent = whole ? "A whole cluster" : kind;
    if (whole) this.drawCluster();
    else if (this.record && sessionStorage.getItem("whole rows")) this.drawRow();
    else this.drawAlone();
    if (this.cluster) $("choices").append(button(whole ? "One pair at a time" : "Show the whole cluster", "c", () => this.show(!whole)));
    document.querySelector("main").scrollTop = 0;
    document.querySelector("main").focus();
    $("selectable")?.querySelector("mark")?.scrollIntoView({ block: "center" });
  }

  // Before an answer that would not use something which the person has entered, says so once.
  submitUnless(unused, fields) {
    if (!unused || this.warned) return this.submit(fields);
    this.warned = true;
    $("error").textContent = "Not saved yet: this answer would not use all that you have entered. Answer again to go on without it.";
  }

  show(whole) {
    this.note({ whole });
    this.draw();
  }

  drawAlone() {
    $("heading").replaceChildren(...sentence(this.heading));
    $("explanation").replaceChildren(...sentence(this.explanation));
    $("card").replaceChildren(this.rule ? examplesTable(this.cards) : itemTable(this.cards[0], this));
    const tone = (word) => (word === "yes" || word === "no" ? word : "");
    const choices = this.options.map(({ label, word, key, choice }) => button(label, key, () => this.answer(choice), tone(word)));
    $("choices").replaceChildren(...choices, button("Unsure", "u", () => this.answer(null)));
    $("choices").className = choices.length > 5 ? "many" : "";
    if (this.draft.span) drawSpan($("selectable"), this.draft.span);
    if (this.target?.kind === "value") this.drawValues();
  }

  drawValues() {
    const proposed = this.cards[0].new;
    const offer = (label, key, value) => button(label, key, () => this.give(value), "quiet");
    $("value").value = this.draft.value;
    $("values").replaceChildren(
      proposed ? offer(`It should be “${proposed}”`, "p", proposed) : "",
      this.target.text ? offer("It should be blank", "b", BLANK) : "",
      button("Check the whole row", "r", () => this.showRows("yes"), "quiet"),
    );
  }

  showRows(whole) {
    sessionStorage.setItem("whole rows", whole);
    this.draw();
  }

  drawRow() {
    document.body.dataset.tools = "";
    $("heading").textContent = "Is this row right?";
    $("explanation").textContent = "Correct each wrong cell. The others are saved as right.";
    const mended = new Map(this.draft.mended);
    const line = ([field, text]) => {
      const box = Object.assign(element("textarea", ""), { value: mended.get(field) ?? text, rows: 1, dir: "auto", ariaLabel: field });
      box.oninput = () => this.note({ mended: [...mended.set(field, box.value)] });
      return element("tr", "", element("th", "", field === this.target.field ? element("mark", "highlight", field) : isolated(field)), element("td", "", box));
    };
    $("card").replaceChildren(element("table", "item", element("tbody", "", ...this.record.map(line))));
    const save = () => {
      const isWrong = (mended.get(this.target.field) ?? this.target.text) !== this.target.text;
      this.submitUnless(this.draft.value, { choice: isWrong ? "no" : "yes", correction: `row: ${JSON.stringify(Object.fromEntries(mended))}` });
    };
    const unsure = button("Unsure", "u", () => this.submitUnless(this.hasDraft, {}));
    $("choices").replaceChildren(button("Save the row", "s", save, "main"), unsure, button("One cell at a time", "r", () => this.showRows("")));
    $("choices").className = "";
  }

  drawCluster() {
    const open = this.cluster.members.flatMap((member, at) => (member.said ? [] : [at]));
    $("heading").textContent = "Which of these are not the same as the first?";
    $("explanation").textContent = `Tick each stray. The others are saved as the same. This counts as ${open.length} questions.`;
    $("card").replaceChildren(clusterTable(this.cluster.members, this.draft.strays));
    const ticked = () => [...$("card").querySelectorAll(":checked")].map((box) => Number(box.value));
    const save = () => this.submit({ strays: ticked().join(" "), same: open.filter((at) => !ticked().includes(at)).join(" ") });
    $("card").onchange = () => this.note({ strays: ticked() });
    $("choices").replaceChildren(button("Save", "s", save, "main"));
    $("choices").className = "";
  }

  give(value) {
    this.note({ value });
    this.answer("no");
  }

  answer(choice) {
    const value = this.draft.value.trim();
    if (this.target?.kind === "value" && choice === "no" && !value && !this.askedForValue) {
      this.askedForValue = true;
      $("error").textContent = "What should it be? Type the right value and press Enter. If you don't know, just press Enter.";
      return $("value").focus();
    }
    const unused = this.draft.mended || this.draft.strays.length || (choice === null && this.draft.span);
    this.submitUnless(unused, { ...(choice === null ? {} : { choice }), correction: this.draft.span?.join(":") ?? value });
  }

  move(span) {
    if (!span) return;
    this.note({ span });
    drawSpan($("selectable"), span);
  }

  nudge(edge, later) {
    const { text, start } = this.target;
    const length = [...($("selectable").querySelector("mark")?.textContent ?? "")].length;
    this.move(nudged(text, this.draft.span ?? [start, start + length], edge, later));
  }
}
