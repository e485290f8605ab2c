// The user's word on the roles of rows and columns, which is the option --roles: `Rulings`.

import { h } from "./dom.js";

const SUBJECTS = { column: /^(\d+)\s*(=.*)$/, row: /^rows?\s*(\d+)(?:\s*-\s*(\d+))?\s*(=.*)$/i };
const ROW_ROLES = { "": "as it is read", header: "the header", data: "data", skip: "left out" };

export class Rulings {
  constructor(work) {
    this.work = work;
  }

  get items() {
    const given = [this.work.doc.recipe.options.roles || []].flat();
    return given
      .flatMap((line) => line.split(","))
      .map((item) => item.trim())
      .filter(Boolean);
  }

  set items(items) {
    if (items.join() !== this.items.join()) this.work.set("roles", items, this);
  }

  add(ruling) {
    this.items = [...this.items, ruling];
  }

  /** Keep each ruling with its row or column, when `count` are inserted or (below 0) deleted. */
  shift(kind, index, count) {
    const moved = (n) => (n > index ? Math.max(n + count, index + 1) : n);
    this.items = this.items.flatMap((item) => {
      const found = item.match(SUBJECTS[kind]);
      if (!found) return item;
      const first = moved(Number(found[1]));
      const end = Number((kind === "row" && found[2]) || found[1]);
      const last = end > index ? Math.max(end + count, index) : end;
      if (last < first) return [];
      const span = last > first ? `${first}-${last}` : first;
      return `${kind === "row" ? "row " : ""}${span}${found.at(-1)}`;
    });
  }

  chooser(column, layout, every) {
    const [role, heading] = layout?.columns[column] ?? [];
    if (layout && !role) return null;
    const subjects = [String(column + 1), heading?.toLowerCase()];
    const ruled = this.#role(subjects);
    const usual = layout?.roles ?? every;
    const listed = (roles) => roles.map((one) => h("option", { value: one }, one));
    const others = every.filter((one) => !usual.includes(one));
    return h(
      ruled ? "select.role.ruled" : "select.role",
      {
        "aria-label": `Role of column ${column + 1}`,
        key: `role ${column}`,
        value: ruled || role || "",
        onchange: ({ target }) => this.#rule(subjects, target.value),
      },
      h("option", { value: "" }, ruled ? "(work it out)" : "—"),
      listed(usual),
      others.length > 0 && h("optgroup", { label: "In other kinds of table" }, listed(others)),
    );
  }

  rowChooser(number) {
    const subjects = [`row ${number}`];
    const choices = Object.entries(ROW_ROLES).map(([value, text]) => h("option", { value }, text));
    const onchange = ({ target }) => this.#rule(subjects, target.value);
    const select = h("select", { key: "row", value: this.#role(subjects), onchange }, choices);
    return h("label", `Row ${number.toLocaleString("en")} is `, select);
  }

  turner(layout) {
    const onchange = ({ target }) => {
      // Numbers would now name other things.
      const kept = this.items.filter((item) => !/^(transposed|upright|\d+\s*=.*)$/i.test(item));
      this.items = [...kept, target.checked ? "transposed" : "upright"];
    };
    const checked = layout?.transposed ?? this.items.includes("transposed");
    return h(
      "label",
      h("input", { type: "checkbox", key: "turn", checked, onchange }),
      " Transposed",
    );
  }

  #role(subjects) {
    const own = this.items.findLast((item) => subjects.includes(subjectOf(item)));
    return own?.split("=").at(-1).trim().toLowerCase() ?? "";
  }

  #rule(subjects, role) {
    const others = this.items.filter((item) => !subjects.includes(subjectOf(item)));
    this.items = role ? [...others, `${subjects[0]}=${role}`] : others;
  }
}

const subjectOf = (item) =>
  item.includes("=") ? item.replace(/\s*=[^=]*$/, "").toLowerCase() : null;
