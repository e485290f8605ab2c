// One of an analysis's files, in a grid or as text, with the account of how it is read.

import { checkSize, download, Refusal, safeName } from "./api.js";
import { constraintBench } from "./bench.js";
import {
  acceptsFiles,
  button,
  fill,
  h,
  latest,
  message,
  pickFiles,
  plural,
  verbatim,
} from "./dom.js";
import { Grid } from "./grid.js";
import { Rulings } from "./rulings.js";

const GRAMMAR_HINT = `Add constraints on the right, drop a grammar file here, or type one:

constraints = ["Onset", "NoCoda", "Max", "Dep"]
ranking = "Onset, Max >> Dep >> NoCoda"`;

export function fileView(context, option, index) {
  return new FileView(context, option, Number(index) || 0).element;
}

class FileView {
  #shown;
  #account = {};
  #fault = -1;

  constructor({ work, left }, option, index) {
    Object.assign(this, { work, option, index, left, field: work.field(option) });
    this.rulings = new Rulings(work);
    [this.tools, this.editing, this.account] = [h("div.tools"), h("div.editing"), h("div.account")];
    this.account.setAttribute("aria-live", "polite");
    this.bench = option === "grammar" ? constraintBench(work) : null;
    const own = h("div.sheet", this.tools, this.editing, this.account);
    this.element = h(
      "div.file",
      acceptsFiles(own, (files) => this.#take(files)),
      this.bench?.element,
    );
    const read = latest(this.element, (signal) => this.#refresh(signal));
    const changed = (source) => {
      if (source === this) this.#shown = this.#identity(); // The screen has those edits already.
      read();
    };
    work.on("change", changed, left);
    read();
  }

  get file() {
    return this.work.files(this.option)[this.index];
  }

  get isMain() {
    return this.option === this.work.form.main;
  }

  /** What the cells on the screen depend on, beside the user's own edits. */
  #identity() {
    const { encoding } = this.work.recipe.options;
    return JSON.stringify([this.file?.digest, this.file?.part, encoding || ""]);
  }

  async #refresh(signal) {
    const { work, option, index } = this;
    const [identity, asked] = [this.#identity(), JSON.stringify(work.recipe)];
    const content = identity !== this.#shown;
    if (this.left.aborted || !work.field(option) || (!content && asked === this.asked)) return;
    let found = { kind: this.field.kind === "table" ? "grid" : "text", whole: true };
    if (this.file) {
      if (content) fill(this.editing, h("p.opening", `Reading ${this.file.name}…`));
      const given = { option, index, content, generating: work.needsGrammar };
      found = await work.ask("read", given, signal).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        return { kind: "unread", error: error.message };
      });
      if (identity !== this.#identity()) return;
    }
    [this.#account, this.asked] = [found, asked];
    if (content) {
      this.#shown = found.kind === "unread" ? null : identity;
      this.#edit(found);
    }
    this.#mark();
    this.#drawAccount();
    // Once a workbook's sheet has been found, roles must be about that one alone.
    if (found.sheet && found.layout && !this.file.part) {
      work.change(() => (this.file.part = found.sheet), this);
    }
  }

  #edit({ kind, rows = [], text = "", whole, sheets = [], sheet }) {
    const { field } = this;
    this.grid = null;
    let editor = null;
    if (kind === "grid") {
      const sample = this.isMain ? this.work.start.sample : "";
      this.grid = new Grid(rows, {
        label: field.label,
        readOnly: !whole,
        sample: sample.split("\n").map((line) => line.split("\t")),
        edited: () => this.#edited(() => tableText(this.grid.rows)),
        pastedAll: (pasted) => this.#attach(`${this.option}.txt`, pasted),
        split: (pasted) => this.work.ask("cells", { text: pasted }),
        moved: () => this.#drawCell(),
        rulings: this.isMain ? this.rulings : null,
      });
      editor = this.grid.element;
    } else if (kind === "text") {
      editor = h("textarea.source", {
        ...verbatim,
        value: text,
        readOnly: !whole,
        "aria-label": field.label,
        placeholder: this.bench ? GRAMMAR_HINT : field.help,
        oninput: () => this.#edited(() => [this.file ? "" : ".toml", editor.value]),
      });
      this.bench?.follow(editor);
    }
    this.isCut = editor && !whole;
    const hadFocus = document.activeElement === document.body;
    fill(this.editing, editor);
    this.#drawTools(sheets, sheet);
    this.grid?.mounted(hadFocus);
  }

  /** `written` gives the new ending, if the kind of file changes, and the text. */
  #edited(written) {
    const { work, option, index } = this;
    const key = `${option} ${index}`;
    work.defer(key, async () => {
      const [ending, text] = written();
      if (!text.trim())
        return work.change(({ recipe }) => recipe.files[option]?.splice(index, 1), this);
      // A new name keeps the command that repeats a run from taking the file before its edits.
      const [, stem, old] = (this.file?.name ?? option).match(/^(.*?)(?:-edited)?(\.\w+)?$/);
      const isInPlan = option === "named" && !/^\.(xls|ods)/i.test(old);
      const name =
        this.file && (isInPlan ? this.file.name : `${stem}-edited${ending || old || ""}`);
      await work.attach(option, index, name ?? option + ending, text, this);
    });
  }

  #take([file]) {
    checkSize(file);
    return this.#attach(file.name, file);
  }

  /** It takes the place of any edits, and a run waits for it. */
  #attach(name, content) {
    const { work, option, index } = this;
    work.defer(`${option} ${index}`, () => work.attach(option, index, name, content));
    return work.settle();
  }

  #drawTools(sheets, sheet) {
    const { work, grid } = this;
    const choose = ({ target }) =>
      work.change(({ recipe }) => {
        this.file.part = target.value;
        if (this.isMain) delete recipe.options.roles;
      });
    const editable = grid && !this.isCut;
    const act = (text, title, step) =>
      editable && button(text, () => (step(), grid.focus()), { title, "aria-label": title });
    const find = h("input", {
      ...verbatim,
      type: "search",
      placeholder: "Find",
      "aria-label": "Find in the table",
      oninput: () => grid.find(find.value, 0),
      onkeydown: ({ key }) => key === "Enter" && grid.find(find.value, 1),
    });
    fill(
      this.tools,
      button("Choose a file…", () => pickFiles((files) => this.#take(files)), { key: "choose" }),
      sheets.length > 0 &&
        h(
          "select",
          { "aria-label": "Sheet", key: "sheet", value: sheet, onchange: choose },
          sheets.map((one) => h("option", one)),
        ),
      (this.named = h("span.named")),
      act("Undo", "Undo", () => grid.undo()),
      act("+ Row", "Insert a row above", () => grid.insert("row")),
      act("− Row", "Delete the row", () => grid.remove("row")),
      act("+ Column", "Insert a column to the left", () => grid.insert("column")),
      act("− Column", "Delete the column", () => grid.remove("column")),
      grid && find,
    );
  }

  #mark() {
    const { layout, faults = [], roles = [] } = this.#account;
    const { rulings, isMain } = this;
    const chooser = (column) => {
      if (isMain && this.file) return rulings.chooser(column, layout, roles);
      return h("span.role", layout?.columns[column]?.[0]);
    };
    this.grid?.mark({ ...layout, faults, chooser: layout?.transposed ? () => null : chooser });
  }

  #drawAccount() {
    const { work, file, rulings, isMain } = this;
    const { layout, error, notes = [], faults = [], choices = [], roles } = this.#account;
    const save = () => work.settle().then(() => download(this.file));
    const rename = ({ target }) => work.change(() => (this.file.name = safeName(target.value)));
    const name =
      this.option === "named"
        ? h("input", { value: file?.name, "aria-label": "Its name in the plan", onchange: rename })
        : button(file?.name, save, { className: "link", title: "Download this file" });
    fill(this.named, file && name);
    if (!file) {
      const how = this.grid ? "Drop a file here, paste from Excel or a PDF, or type." : "";
      return fill(this.account, h("p", h("strong", how), " ", this.field.help));
    }
    const next = () => {
      const [row, column] = faults[(this.#fault = (this.#fault + 1) % faults.length)];
      this.grid.go(row ?? 0, column ?? 0);
      this.grid.focus();
    };
    const skip = () => work.set("skip_bad_rows", true);
    const turned = layout?.transposed && isMain;
    fill(
      this.account,
      this.grid && (this.cell = h("div.cell-line")),
      this.isCut &&
        message(
          "This file is too large to edit here, so only its start is shown. All of it is read.",
          "note",
        ),
      layout && h("p.said", layout.said),
      turned &&
        h(
          "p.actions",
          layout.columns.map(([, heading], i) =>
            h("label", `${heading} `, rulings.chooser(i, layout, roles)),
          ),
        ),
      h(
        "p.actions",
        faults.length > 0 &&
          button(
            faults.length > 1
              ? `Go to the next of ${plural(faults.length, "error")}`
              : "Go to the error",
            next,
            { key: "next" },
          ),
        error?.includes("--skip-bad-rows") && button("Leave out the bad rows", skip),
        isMain &&
          choices.map(([ruling, meaning]) =>
            button(`${ruling}: ${meaning}`, () => rulings.add(ruling)),
          ),
      ),
      error && message(error),
      notes.map((note) => message(note, "note")),
    );
    this.#drawCell();
  }

  /** The line about the cell that the user is in. */
  #drawCell() {
    if (!this.grid || !this.cell) return;
    const { row } = this.grid;
    const { layout } = this.#account;
    const fault = this.grid.faultHere?.replace(/^.*?, ((?:row|column) \d)/, "In $1");
    fill(
      this.cell,
      this.isMain && !layout?.transposed && this.rulings.rowChooser(row + 1),
      this.isMain && this.rulings.turner(layout),
      h("span.fault", fault || ""),
    );
  }
}

/** Return an ending and text that the commands split into just these cells. */
function tableText(rows) {
  const used = rows.slice(0, rows.findLastIndex((row) => row.some(Boolean)) + 1);
  // A separator ends each row, so that no comma or space in a lone column is taken for one.
  if (used.some((row) => row.some((cell) => /^\s*"|\n/.test(cell)))) {
    const quoted = (cell) => `"${cell.replaceAll('"', '""')}",`;
    return [".csv", used.map((row) => `${row.map(quoted).join("")}\n`).join("")];
  }
  return [".tsv", used.map((row) => `${row.join("\t")}${row.length > 1 ? "" : "\t"}\n`).join("")];
}
