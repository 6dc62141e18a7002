// A tier table's editor: the staircase, and a line for each row.
import { h, iconButton, plural, setOptions, setText, whole } from "./dom.js";
import { Staircase } from "./staircase.js";

const COMPARISONS = [
  [">=", "≥"],
  [">", ">"],
  ["<=", "≤"],
  ["<", "<"],
  ["==", "="],
];

export class TierEditor {
  /** `knob(name)` makes a control that the panel keeps drawn. */
  constructor(store, tooltip, table, color, knob, open) {
    this.name = table.name;
    this.edit = (edit, more) => store.send({ type: "rows", table: table.name, edit, ...more });
    this.staircase = new Staircase(store, tooltip, color);
    this.lines = table.rows.map((row, index) => this.line(row, index, table.rows.length, knob));
    const otherwise = h("span", { class: "otherwise" }, "Otherwise");
    this.lines.push(h("div", { class: "tier" }, otherwise, knob(table.otherwise.value), h("span", { class: "count" })));
    const heads = ["First match wins", "Value", "Count"].map((text) => h("span", null, text));
    this.warning = h("span", { class: "warning" });
    const add = h(
      "button",
      {
        class: "small",
        type: "button",
        "data-once": "",
        "data-focus": `add ${table.name}`,
        onclick: () => this.edit("add"),
      },
      "Add a row",
    );
    const summary = h("summary", null, `Edit the ${plural(table.rows.length, "row")}`, this.warning);
    this.rows = h("details", { open }, summary, h("div", { class: "tier heads" }, heads), this.lines, add);
    this.tally = h("span", {
      class: "facts",
      title: "The grey bars show where they fall, and each step has its count",
    });
    const caption = h("div", { class: "caption" }, h("span", { class: "term-name" }, table.label), this.tally);
    this.element = h("div", { class: "table" }, caption, this.staircase.element, this.rows);
  }

  line(row, index, count, knob) {
    const focus = (part) => ({ "data-focus": `${part} ${this.name} ${row.id}` });
    const once = { "data-once": "" }; // a double click counts as one
    const move = (to) => to >= 0 && to < count && this.edit("move", { row: row.id, to });
    const onchange = () => this.edit("compare", { row: row.id, op: comparison.value });
    const comparison = h("select", { "aria-label": `Comparison of row ${index + 1}`, onchange, ...focus("op") });
    setOptions(comparison, COMPARISONS, row.op);
    return h(
      "div",
      { class: "tier", "data-row": row.id },
      comparison,
      knob(row.threshold),
      knob(row.value),
      h("span", { class: "count" }),
      h(
        "span",
        { class: "tools" },
        iconButton("up", `Move row ${index + 1} up`, () => move(index - 1), { ...once, ...focus("up") }),
        iconButton("down", `Move row ${index + 1} down`, () => move(index + 1), { ...once, ...focus("down") }),
        iconButton("close", `Remove row ${index + 1}`, () => this.edit("remove", { row: row.id }), once),
      ),
      h("span", { class: "never", hidden: true }, "Can never match: the rows above take everything that it would."),
    );
  }

  draw(table) {
    this.staircase.draw(table);
    if (table === this.table) return;
    const never = table.rows.filter((row) => !row.reachable).length;
    if (never && !this.warning.textContent) this.rows.open = true;
    setText(this.warning, never ? `${never} can never match` : "");
    setText(
      this.tally,
      `used ${whole(table.rows.reduce((sum, row) => sum + row.count, table.otherwise.count))}× · drag the steps`,
    );
    this.table = table;
    [...table.rows, table.otherwise].forEach((row, index) => {
      const line = this.lines[index];
      setText(line.querySelector(".count"), whole(row.count));
      line.classList.toggle("unreachable", row.reachable === false);
      line.querySelector(".never")?.toggleAttribute("hidden", row.reachable);
    });
  }
}
