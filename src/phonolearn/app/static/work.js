// One analysis, kept in step with the server and so with other tabs: `Work`.
//
// Events: "change", whose detail is whoever made it; "runs"; and "saving".

import { api, ask, site, upload } from "./api.js";
import { banner, button, same } from "./dom.js";

const SAVE_MS = 200;
const POLL_MS = { running: 200, idle: 1500 };

export class Work extends EventTarget {
  #edits = 0;
  #saved = 0;
  #queue = Promise.resolve();
  #pending = new Map();
  #timers = {};
  #closing = new AbortController();
  #trouble = "";

  static async open(id) {
    const work = Object.assign(new Work(), { id });
    await work.#adopt(await api("GET", `works/${id}`));
    document.addEventListener("visibilitychange", () => work.poll(), { signal: work.closed });
    work.#later("poll", POLL_MS.running);
    return work;
  }

  get closed() {
    return this.#closing.signal;
  }

  get start() {
    return site.starts[this.doc.start];
  }

  get isUnsaved() {
    return this.#edits > this.#saved || this.#pending.size > 0;
  }

  /** The draft, without the files that only other jobs use. */
  get recipe() {
    const { job, files, options } = structuredClone(this.doc.recipe);
    const used = Object.entries(files).filter(([name, own]) => this.field(name) && own.length);
    const given = Object.entries(options).filter(([, value]) => value === true || value.length);
    return { job, files: Object.fromEntries(used), options: Object.fromEntries(given) };
  }

  field(name) {
    return this.form.fields.find((field) => field.name === name);
  }

  files(name) {
    return this.doc.recipe.files[name] ?? [];
  }

  /** Whether the job's data would be taken for listed tableaux, were there no grammar. */
  get needsGrammar() {
    return this.start.grammar && Boolean(this.field("grammar"));
  }

  ask(question, given, signal) {
    return ask(question, this.recipe, given, signal);
  }

  on(kind, listener, signal = this.closed) {
    this.addEventListener(kind, (event) => listener(event.detail), { signal });
  }

  change(edit, source = null) {
    edit(this.doc);
    this.#edits++;
    this.#later("save", SAVE_MS);
    this.#emit("change", source);
    this.#emit("saving");
  }

  set(name, value, source) {
    this.change((doc) => (doc.recipe.options[name] = value), source);
  }

  /** Put off a change, as while someone types. `settle` makes all such changes at once. */
  defer(key, change) {
    this.#pending.set(key, change);
    this.#later("settle", SAVE_MS);
    this.#emit("saving");
  }

  settle() {
    return this.#inTurn(async () => {
      for (const [key, change] of [...this.#pending]) {
        await change().catch((error) => {
          if (error.status === 0) throw error; // It is tried again when the server is back.
          banner(error.message);
        });
        if (this.#pending.get(key) === change) this.#pending.delete(key);
      }
      this.#emit("saving");
    });
  }

  /** No two files have one name, or a command could not tell them apart. */
  async attach(option, index, name, content, source = null) {
    const file = await upload(name, content);
    const others = Object.entries(this.doc.recipe.files).flatMap(([key, own]) =>
      own.filter((_, i) => key !== option || i !== index).map((one) => one.name),
    );
    while (others.includes(file.name)) file.name = file.name.replace(/(\.\w+)?$/, "-2$1");
    this.change((doc) => {
      const own = (doc.recipe.files[option] ??= []);
      own[Math.min(index, own.length)] = file;
      // Roles are about one table's rows and columns, and would misread another.
      if (!source && option === this.form.main) delete doc.recipe.options.roles;
      // Whatever is typed or pasted is stored as UTF-8.
      if (typeof content === "string" && option === this.form.main)
        delete doc.recipe.options.encoding;
      if (!doc.title && content instanceof File) doc.title = file.name.replace(/\.\w+$/, "");
    }, source);
  }

  /** The data and the way to read it stay. Each job keeps its other options for when it is back. */
  async choose(job) {
    await this.settle();
    const form = await api("GET", `jobs/${job}`);
    const old = this.form;
    this.form = form;
    this.change(({ recipe, parked }) => {
      parked[old.job] = recipe.options;
      recipe.options = { ...parked[job] };
      for (const { name } of form.fields.filter((field) => field.group === "reading")) {
        recipe.options[name] = parked[old.job][name] ?? "";
      }
      if (old.main && form.main && old.main !== form.main) {
        recipe.files[form.main] = recipe.files[old.main] ?? [];
        delete recipe.files[old.main];
      }
      recipe.job = job;
    });
  }

  async restore(recipe) {
    await this.settle();
    if (recipe.job !== this.form.job) await this.choose(recipe.job);
    this.change((doc) => {
      const unused = Object.entries(doc.recipe.files).filter(([name]) => !this.field(name));
      doc.recipe = structuredClone(recipe);
      Object.assign(doc.recipe.files, Object.fromEntries(unused));
      doc.steps = [];
    });
  }

  async run() {
    await this.settle();
    const asked = { recipe: this.recipe, steps: this.doc.steps };
    const id = await api("POST", `works/${this.id}/runs`, asked);
    this.change((doc) => (doc.steps = []), this);
    await this.poll();
    return id;
  }

  /** Go to a new analysis, which starts from this one's result. */
  async branch(label, start, recipe, view = "") {
    const title = `${this.doc.title.slice(0, 180) || "Untitled"}: ${label}`;
    location.hash = `#/${await api("POST", "works", { work: { title, start, recipe } })}${view}`;
  }

  async save() {
    await this.settle();
    await this.#inTurn(async () => {
      const edits = this.#edits;
      if (edits === this.#saved || this.#trouble === "conflict") return;
      try {
        const saving = { work: this.doc, revision: this.revision };
        this.revision = await api("PUT", `works/${this.id}`, saving);
        this.#saved = edits;
      } catch (error) {
        if (error.status !== 409 && error.status !== 404) throw error;
        this.#conflict(error);
      }
      this.#emit("saving");
    });
  }

  async poll() {
    if (this.closed.aborted) return;
    try {
      await this.#inTurn(async () => {
        const state = await api("GET", `works/${this.id}`);
        if (this.#trouble === "offline") this.#tell("");
        if (state.revision > this.revision && !this.isUnsaved) return this.#adopt(state);
        if (same(state.runs, this.runs)) return;
        this.runs = state.runs;
        this.#emit("runs");
      });
      if (this.isUnsaved && !this.#timers.save && !this.#timers.settle) await this.save();
    } catch (error) {
      if (error.status === 404) this.#conflict(error);
      else if (!this.#trouble) this.#tell("offline", error.message);
    }
    const running = this.runs.some((run) => run.state === "running");
    if (running || !document.hidden || this.isUnsaved) {
      this.#later("poll", running ? POLL_MS.running : POLL_MS.idle);
    }
  }

  /** Whatever cannot be saved in this analysis is kept as a copy. */
  async close() {
    this.#closing.abort();
    await this.save();
    if (this.isUnsaved) await this.#copy();
    banner();
  }

  async #adopt({ work, revision, runs }) {
    const { job } = work.recipe;
    const edits = this.#edits;
    const form = this.form?.job === job ? this.form : await api("GET", `jobs/${job}`);
    if (edits !== this.#edits) return;
    Object.assign(this, { doc: work, revision, runs, form });
    this.#emit("change", null);
    this.#emit("runs");
  }

  #conflict(error) {
    if (this.#trouble === "conflict") return;
    const forget = () => {
      this.#saved = this.#edits;
      this.#pending.clear();
      this.#tell("");
    };
    const mine = async () => (location.hash = `#/${await this.#copy().finally(forget)}`);
    const theirs = () => {
      forget();
      if (error.status === 404) location.hash = "#/";
      else this.poll();
    };
    const dropping = error.status === 404 ? "Leave it" : "Take the other tab’s version";
    this.#tell(
      "conflict",
      error.message,
      button("Keep mine as a copy", mine),
      button(dropping, theirs),
    );
  }

  #copy() {
    const title = `${this.doc.title.slice(0, 190)} (copy)`;
    return api("POST", "works", { work: { ...this.doc, title } });
  }

  #tell(trouble, ...shown) {
    this.#trouble = trouble;
    banner(...shown);
  }

  #inTurn(step) {
    const done = this.#queue.then(step);
    this.#queue = done.catch(() => {});
    return done;
  }

  #later(method, delay) {
    clearTimeout(this.#timers[method]);
    this.#timers[method] = setTimeout(() => {
      this.#timers[method] = null;
      // While the server is away, polling says so, and tries again.
      this[method]().catch((error) => error.status === 0 || banner(error.message));
    }, delay);
  }

  #emit(kind, detail) {
    this.dispatchEvent(new CustomEvent(kind, { detail }));
  }
}

/** Say in words how one recipe differs from another. */
export function differences(old, now) {
  const found = old.job === now.job ? [] : [`${now.job}, and not ${old.job}`];
  for (const name of Object.keys({ ...old.files, ...now.files })) {
    const [before, after] = [old, now].map((recipe) => recipe.files[name] ?? []);
    if (same(...[before, after].map((own) => own.map((one) => one.digest + one.part)))) continue;
    const names = (after.length ? after : before).map((one) => one.name).join(", ");
    found.push(`${names} ${after.length ? (before.length ? "changed" : "added") : "removed"}`);
  }
  for (const name of Object.keys({ ...old.options, ...now.options })) {
    const value = now.options[name];
    if (same(old.options[name], value)) continue;
    const shown = value === true ? "on" : value ? [value].flat().join("; ") : "the default";
    found.push(`${name.replaceAll("_", " ")}: ${shown}`);
  }
  return found;
}
