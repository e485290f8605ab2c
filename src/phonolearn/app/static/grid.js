// A table to edit as in a spreadsheet: `Grid`. Only the rows in sight are elements.
//
// One input stands over the current cell and always has the focus, so dead keys, input methods and
// the IPA keyboard work as they do anywhere.

import { fill, h, verbatim } from "./dom.js";

const [ROW, GUTTER, LETTER] = [26, 58, 8.6];
const [SPARE_ROWS, LEAST_ROWS, LEAST_COLUMNS, UNDONE] = [3, 12, 5, 200];
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const clamp = (n, most) => Math.max(0, Math.min(n, most - 1));
const loose = (text) =>
  text.normalize("NFD").toLowerCase().replaceAll("ɡ", "g").replaceAll("ː", ":");

export class Grid {
  row = 0;
  column = 0;
  #anchor = [0, 0];
  #marks = { faults: new Map(), header: new Set(), unused: new Set(), chooser: () => null };
  #undone = [];
  #redone = [];
  #inCell = false;
  #typing = false;

  /** A row is never changed in place, so a list of the rows is enough to undo by. */
  constructor(rows, owner) {
    Object.assign(this, { rows, owner });
    this.input = h("input.cursor", {
      ...verbatim,
      readOnly: owner.readOnly,
      oninput: () => this.#typed(),
      onkeydown: (event) => this.#key(event),
      onpaste: (event) => this.#paste(event),
      oncopy: (event) => this.#copy(event),
      oncut: (event) => this.#copy(event) && this.#clear(),
    });
    this.head = h("div.head");
    this.lines = h("div", { role: "table", "aria-label": owner.label });
    this.body = h(
      "div.body",
      { onmousedown: (event) => this.#press(event) },
      this.lines,
      this.input,
    );
    this.element = h("div.grid", { onscroll: () => this.#draw() }, this.head, this.body);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  mounted(focus) {
    this.#reshape();
    if (focus) queueMicrotask(() => this.focus()); // By then it is in the page.
  }

  focus() {
    this.input.focus({ preventScroll: true });
    if (!this.#inCell) this.input.select();
  }

  get faultHere() {
    const own = this.#marks.faults.get(this.row) ?? [];
    return (own.find(([column]) => column === this.column) ?? own[0])?.[1].split("\n")[0];
  }

  mark({ faults, header = [], unused = [], columns = [], transposed, chooser }) {
    const byRow = new Map();
    for (const [row, ...rest] of faults) byRow.set(row, [...(byRow.get(row) ?? []), rest]);
    const skipped = new Set(
      transposed ? [] : columns.flatMap(([role], i) => (role === "skip" ? [i] : [])),
    );
    this.#marks = {
      faults: byRow,
      header: new Set(header),
      unused: new Set(unused),
      skipped,
      chooser,
    };
    this.#measure();
    this.#draw();
  }

  go(row, column, extending = false) {
    [this.row, this.column] = [clamp(row, this.height), clamp(column, this.widths.length)];
    if (!extending) this.#anchor = [this.row, this.column];
    this.#inCell = this.#typing = false;
    this.input.value = this.#cell(this.row, this.column);
    this.input.ariaLabel = `${this.owner.label}, row ${this.row + 1}, column ${this.column + 1}`;
    if (document.activeElement === this.input) this.input.select();
    const { element: box } = this;
    const [top, left] = [this.row * ROW, this.lefts[this.column]];
    const room = box.clientHeight - this.head.offsetHeight;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + ROW - room));
    box.scrollLeft = Math.min(
      left - GUTTER,
      Math.max(box.scrollLeft, this.lefts[this.column + 1] - box.clientWidth),
    );
    this.#draw();
    this.owner.moved();
  }

  /** Go to the next cell with this text, starting `after` cells on from the current one. */
  find(text, after) {
    const [wanted, width] = [loose(text), this.widths.length];
    const size = this.rows.length * width;
    for (let step = 0; wanted && step < size; step++) {
      const at = (this.row * width + this.column + after + step) % size;
      const place = [Math.floor(at / width), at % width];
      if (loose(this.#cell(...place)).includes(wanted)) return this.go(...place);
    }
  }

  insert(kind) {
    const { row, column } = this;
    this.#change(() => {
      if (kind === "row") this.rows.splice(row, 0, []);
      else
        this.rows = this.rows.map((cells) =>
          cells.length > column ? cells.toSpliced(column, 0, "") : cells,
        );
      this.owner.rulings?.shift(kind, kind === "row" ? row : column, 1);
    });
  }

  remove(kind) {
    const [top, left, bottom, right] = this.#area();
    const [first, count] = kind === "row" ? [top, bottom - top + 1] : [left, right - left + 1];
    this.#change(() => {
      if (kind === "row") this.rows.splice(first, count);
      else this.rows = this.rows.map((cells) => cells.toSpliced(first, count));
      this.owner.rulings?.shift(kind, first, -count);
      [this.row, this.column] = [top, left];
    });
  }

  undo(from = this.#undone, to = this.#redone) {
    if (!from.length) return;
    const { rulings, ...state } = from.pop();
    to.push(this.#state(Boolean(rulings)));
    Object.assign(this, state);
    if (rulings) this.owner.rulings.items = rulings;
    this.#reshape();
    this.owner.edited();
  }

  #cell(row, column) {
    return this.rows[row]?.[column] ?? "";
  }

  #area() {
    const [row, column] = this.#anchor;
    const [min, max] = [Math.min, Math.max];
    return [
      min(row, this.row),
      min(column, this.column),
      max(row, this.row),
      max(column, this.column),
    ];
  }

  #state(withRulings) {
    const { rows, row, column, owner } = this;
    return { rows: [...rows], row, column, rulings: withRulings && owner.rulings?.items };
  }

  #remember(withRulings) {
    this.#undone = [...this.#undone.slice(-UNDONE), this.#state(withRulings)];
    this.#redone = [];
  }

  #change(edit, withRulings = true) {
    if (this.owner.readOnly) return;
    this.#remember(withRulings);
    edit();
    this.#reshape();
    this.owner.edited();
  }

  #put(row, column, text) {
    while (this.rows.length <= row) this.rows.push([]);
    const length = Math.max(column + 1, this.rows[row].length);
    this.rows[row] = Array.from({ length }, (_, i) => (i === column ? text : this.#cell(row, i)));
  }

  #typed() {
    if (!this.#typing) this.#remember(false);
    this.#typing = true;
    this.#anchor = [this.row, this.column];
    this.#put(this.row, this.column, this.input.value);
    this.#measure();
    this.#draw();
    this.owner.edited();
  }

  #clear() {
    const [top, left, bottom, right] = this.#area();
    this.#change(() => {
      for (let row = top; row <= Math.min(bottom, this.rows.length - 1); row++) {
        this.rows[row] = this.rows[row].map((cell, i) => (i >= left && i <= right ? "" : cell));
      }
    }, false);
  }

  #key(event) {
    if (event.isComposing) return;
    const { row, column } = this;
    const { key, shiftKey } = event;
    const far = event.ctrlKey || event.metaKey;
    const page = Math.floor(this.element.clientHeight / ROW) - 2;
    const editing = this.#inCell || this.#typing;
    if (key in STEPS && !(this.#inCell && STEPS[key][1])) {
      const [down, across] = STEPS[key];
      const ends = [this.rows.length - 1, this.widths.length - 2];
      const to = (at, step, end) => (far && step ? (step > 0 ? Math.max(at, end) : 0) : at + step);
      this.go(to(row, down, ends[0]), to(column, across, ends[1]), shiftKey);
    } else if (key === "Enter" && !far) this.go(row + (shiftKey ? -1 : 1), column);
    else if (key.startsWith("Page"))
      this.go(row + (key === "PageUp" ? -page : page), column, shiftKey);
    else if (key === "Tab") {
      const next = column + (shiftKey ? -1 : 1);
      if (next < 0 || next >= this.widths.length) return; // At either end, Tab leaves the grid.
      this.go(row, next);
    } else if (key === "F2") {
      this.#inCell = true;
      this.input.setSelectionRange(this.input.value.length, this.input.value.length);
    } else if (key === "Escape") {
      if (this.#typing) this.undo();
      else this.go(row, column);
    } else if (far && /^[zy]$/i.test(key)) {
      if (shiftKey || key === "y") this.undo(this.#redone, this.#undone);
      else this.undo();
    } else if (far && key === "a" && !editing) {
      this.go(0, 0);
      this.#anchor = [Math.max(0, this.rows.length - 1), this.widths.length - 1];
      this.#draw();
    } else if ((key === "Delete" || key === "Backspace") && !editing) this.#clear();
    else return;
    event.preventDefault();
  }

  #press(event) {
    if (event.button) return;
    // One click chooses a cell, and a double click goes into it.
    if (event.target === this.input && (this.#inCell || this.#typing || event.detail > 1)) {
      this.#inCell = true;
      return;
    }
    event.preventDefault();
    const placeOf = ({ clientX, clientY }) => {
      const { left, top } = this.body.getBoundingClientRect();
      return [
        Math.floor((clientY - top) / ROW),
        this.lefts.findLastIndex((x) => x <= clientX - left),
      ];
    };
    this.go(...placeOf(event), event.shiftKey);
    this.focus();
    const drag = (moved) => this.go(...placeOf(moved), true);
    addEventListener("mousemove", drag);
    addEventListener("mouseup", () => removeEventListener("mousemove", drag), { once: true });
  }

  #copy(event) {
    const [top, left, bottom, right] = this.#area();
    if (top === bottom && left === right) return false;
    const rows = this.rows.slice(top, bottom + 1).map((cells) => cells.slice(left, right + 1));
    event.clipboardData.setData("text/plain", rows.map((cells) => cells.join("\t")).join("\n"));
    event.preventDefault();
    return true;
  }

  async #paste(event) {
    const text = event.clipboardData
      .getData("text/plain")
      .replace(/\r\n?/g, "\n")
      .replace(/\n$/, "");
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    if (!this.rows.some((cells) => cells.some(Boolean))) return this.owner.pastedAll(text);
    const [top, left] = this.#area();
    const hasCells =
      text.includes("\t") || /<table/i.test(event.clipboardData.getData("text/html"));
    const rows = hasCells ? copiedCells(text) : await this.owner.split(text);
    this.#change(() => {
      rows.forEach((cells, i) => cells.forEach((cell, j) => this.#put(top + i, left + j, cell)));
    }, false);
  }

  #reshape() {
    this.#measure();
    this.go(this.row, this.column);
  }

  #measure() {
    const { rows, owner } = this;
    const count = rows.reduce((most, cells) => Math.max(most, cells.length + 1), LEAST_COLUMNS);
    const sample = [...rows.slice(0, 200), ...rows.slice(this.row, this.row + 1)];
    this.widths = Array.from({ length: count }, (_, i) => {
      const letters = Math.max(0, ...sample.map((cells) => cells[i]?.length ?? 0));
      return Math.round(Math.min(320, Math.max(112, 24 + LETTER * letters)));
    });
    this.lefts = [GUTTER];
    for (const width of this.widths) this.lefts.push(this.lefts.at(-1) + width);
    this.height = Math.max(LEAST_ROWS, rows.length + (owner.readOnly ? 0 : SPARE_ROWS));
    this.element.style.setProperty(
      "--columns",
      [GUTTER, ...this.widths].map((n) => `${n}px`).join(" "),
    );
    Object.assign(this.body.style, {
      height: `${this.height * ROW}px`,
      width: `${this.lefts.at(-1)}px`,
    });
    this.lines.ariaRowCount = rows.length;
    const used = rows.reduce((most, cells) => Math.max(most, cells.length), 0);
    fill(
      this.head,
      h("div"),
      this.widths.map((_, i) => h("div", i < used && this.#marks.chooser(i))),
    );
  }

  #draw() {
    if (!this.widths) return;
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW) - 5);
    const last = Math.min(this.height, first + Math.ceil(this.element.clientHeight / ROW) + 10);
    const area = this.#area();
    this.lines.style.transform = `translateY(${first * ROW}px)`;
    fill(
      this.lines,
      Array.from({ length: last - first }, (_, i) => this.#line(first + i, area)),
    );
    const { row, column, input } = this;
    const box = { top: row * ROW, left: this.lefts[column], width: this.widths[column] };
    for (const [side, pixels] of Object.entries(box)) input.style[side] = `${pixels}px`;
    input.ariaInvalid = Boolean(
      this.#marks.faults.get(row)?.some(([at]) => (at ?? column) === column),
    );
    input.placeholder = this.rows.length ? "" : (this.owner.sample[row]?.[column] ?? "");
  }

  #line(row, [top, left, bottom, right]) {
    const { faults, header, unused, skipped } = this.#marks;
    const own = faults.get(row) ?? [];
    const isEmpty = !this.rows.length;
    const cells = this.widths.map((_, column) => {
      const text = isEmpty ? this.owner.sample[row]?.[column] : this.#cell(row, column);
      const fault = own.find(([at]) => at === column || (at === null && text));
      const cell = h("div", { role: "cell", title: fault?.[1] }, text || "");
      cell.classList.toggle("bad", Boolean(fault));
      cell.classList.toggle(
        "unused",
        isEmpty || unused.has(row + 1) || Boolean(skipped?.has(column)),
      );
      cell.classList.toggle(
        "chosen",
        row >= top && row <= bottom && column >= left && column <= right,
      );
      return cell;
    });
    const number = h(
      own.length ? "div.number.bad" : "div.number",
      { role: "rowheader" },
      String(row + 1),
    );
    return h(
      header.has(row + 1) ? "div.line.header" : "div.line",
      { role: "row", "aria-rowindex": row + 1 },
      number,
      cells,
    );
  }
}

/** A spreadsheet quotes a copied cell only if it has a line break or a tab. */
function copiedCells(text) {
  const rows = [[]];
  const cells = /(?:"((?:[^"\t\n]|"")*[\t\n](?:[^"]|"")*)"|([^\t\n]*))(\t|\n|$)/g;
  for (const [, quoted, bare, end] of text.matchAll(cells)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"').replaceAll("\t", " ") ?? bare);
    if (!end) break;
    if (end === "\n") rows.push([]);
  }
  return rows;
}
