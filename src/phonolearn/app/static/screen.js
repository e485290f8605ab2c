// An analysis on the screen: its options at the side, and a tab for each file and for its results.

import { api } from "./api.js";
import { boardView } from "./board.js";
import { banner, button, fill, h, say } from "./dom.js";
import { fileView } from "./file.js";
import { OptionsForm } from "./form.js";
import { keyboardButton } from "./ipa.js";
import { progressOf, resultView } from "./result.js";

export class Screen {
  #view = [];
  #leaving;
  #states = new Map();

  constructor(work) {
    this.work = work;
    this.tabs = h("nav.tabs", { "aria-label": "Parts of the analysis" });
    this.body = h("div.view");
    this.sideTabs = h("div.tabs");
    this.revisions = h("div.panel", { hidden: true });
    this.running = h("div");
    this.form = new OptionsForm(work, this);
    this.runButton = button("Run", () => this.run(), { className: "primary", title: "Ctrl+Enter" });
    const side = [this.sideTabs, this.form.element, this.revisions];
    this.element = h(
      "div.work",
      this.#header(),
      h("aside.side", side, h("footer", this.running, this.runButton)),
      h("main", this.tabs, this.body),
    );
    const { closed: signal } = work;
    work.on("change", () => this.#changed());
    work.on("runs", () => this.#runs());
    document.addEventListener("option", ({ detail }) => this.showOption(detail), { signal });
    const shortcut = (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      (this.body.querySelector("[data-key=run]") ?? this.runButton).click();
    };
    document.addEventListener("keydown", shortcut, { signal });
    signal.addEventListener("abort", () => this.#leaving?.abort());
    this.#runs();
  }

  href(...view) {
    return `#/${[this.work.id, ...view].map(encodeURIComponent).join("/")}`;
  }

  go(...view) {
    location.hash = this.href(...view);
  }

  async run() {
    const { work } = this;
    if (this.runButton.disabled) return;
    this.runButton.disabled = true;
    try {
      await work.settle();
      const lacking = this.#fileFields().find(
        ({ name, required }) =>
          (required || (name === "grammar" && work.needsGrammar)) && !work.files(name).length,
      );
      if (lacking) {
        banner(`Give the ${lacking.label.toLowerCase()} first. ${lacking.help}`);
        return this.go("file", lacking.name, 0);
      }
      banner();
      this.go("result", await work.run());
    } finally {
      this.runButton.disabled = false;
    }
  }

  show(view) {
    const { work } = this;
    if (!this.#exists(view)) {
      const [first] = this.#fileFields();
      view = work.runs.length || !first ? ["result"] : ["file", first.name, "0"];
      history.replaceState(null, "", this.href(...view));
    }
    this.#leaving?.abort();
    this.#leaving = new AbortController();
    this.#view = view;
    this.element.dataset.view = view[0];
    this.offerRevisions(null);
    const make = { file: fileView, ranking: boardView, result: resultView }[view[0]];
    fill(this.body, make({ work, screen: this, left: this.#leaving.signal }, ...view.slice(1)));
    this.#drawTabs();
  }

  /** Give the side a second tab, with ways to revise the result that is shown. */
  offerRevisions(panel) {
    fill(this.revisions, panel);
    this.showSide(panel ? "Revise" : "Options");
  }

  showSide(chosen) {
    const panels = { Options: this.form.element };
    this.revisions.hidden = true;
    if (this.revisions.firstChild) panels.Revise = this.revisions;
    const tabs = Object.entries(panels).map(([name, panel]) => {
      panel.hidden = name !== chosen;
      return button(name, () => this.showSide(name), { key: name, "aria-current": !panel.hidden });
    });
    fill(this.sideTabs, tabs);
  }

  showOption(name) {
    this.showSide("Options");
    this.form.reveal(name);
  }

  get hasBoard() {
    const { work } = this;
    return work.needsGrammar || work.doc.start === "tableaux";
  }

  #exists([kind, option]) {
    if (kind === "file") return ["table", "file"].includes(this.work.field(option)?.kind);
    return kind === "result" || (kind === "ranking" && this.hasBoard);
  }

  #fileFields() {
    const { work } = this;
    return work.form.fields.filter(
      ({ name, kind, required }) =>
        (kind === "table" || kind === "file") &&
        (required ||
          work.files(name).length ||
          (name === "grammar" && work.doc.start !== "tableaux") ||
          (this.#view[0] === "file" && this.#view[1] === name)),
    );
  }

  #changed() {
    if (this.#exists(this.#view)) return this.#drawTabs();
    // Another job has been chosen, which has its own name for the data.
    const { main } = this.work.form;
    const view = main ? ["file", main, "0"] : ["result"];
    history.replaceState(null, "", this.href(...view));
    this.show(view);
  }

  #drawTabs() {
    const { work } = this;
    const tab = (label, ...view) => {
      const current = view.every((part, i) => String(part) === this.#view[i]);
      return h("a", { href: this.href(...view), key: view.join(), "aria-current": current }, label);
    };
    const files = this.#fileFields().flatMap(({ name, label, many }) => {
      const own = work.files(name);
      if (many && own.length) return own.map((file, i) => tab(file.name, "file", name, i));
      return tab(label, "file", name, 0);
    });
    fill(this.tabs, files, this.hasBoard && tab("Ranking", "ranking"), tab("Results", "result"));
    this.runButton.textContent = `Run ${work.form.job}`;
  }

  #runs() {
    const { runs } = this.work;
    const going = runs.filter((run) => run.state === "running");
    // Elements stay for as long as their runs do, so that Cancel is never replaced under a click.
    const rows = [...this.running.children];
    rows.filter((row) => !going.some((run) => run.id === row.id)).forEach((row) => row.remove());
    for (const run of going) {
      let row = rows.find((one) => one.id === run.id);
      if (!row) {
        const cancel = () => api("POST", `runs/${run.id}/cancel`).then(() => this.work.poll());
        const label = { "aria-label": `Cancel run ${run.number}` };
        row = h("div.going", { id: run.id }, h("div"), button("Cancel", cancel, label));
        this.running.append(row);
      }
      progressOf(run, row.firstChild);
    }
    for (const run of runs) {
      if (this.#states.get(run.id) === "running" && run.state !== "running") {
        say(`Run ${run.number}: ${run.state}.`);
      }
      this.#states.set(run.id, run.state);
    }
  }

  #header() {
    const { work } = this;
    const title = h("input.title", {
      placeholder: "Untitled",
      maxLength: 200,
      "aria-label": "Title of the analysis",
      oninput: () => work.change((doc) => (doc.title = title.value), title),
    });
    const named = (source) => {
      if (source !== title) title.value = work.doc.title;
      document.title = `${work.doc.title || "Untitled"} – phonolearn`;
    };
    const saved = h("span.quiet.saved", "Saved");
    work.on("change", named);
    work.on("saving", () => (saved.textContent = work.isUnsaved ? "Saving…" : "Saved"));
    named();
    const hand = async () => {
      await work.save();
      h("a", { href: `/api/works/${work.id}/file`, download: "" }).click();
    };
    return h(
      "header",
      h("a.mark", { href: "#/" }, "phonolearn"),
      title,
      saved,
      keyboardButton(),
      button("Save as one file", hand),
    );
  }
}
