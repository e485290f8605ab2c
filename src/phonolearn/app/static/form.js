// A job's options, as the job declares them: `OptionsForm`.

import { site } from "./api.js";
import { button, fill, h, pickFiles, verbatim } from "./dom.js";

const GROUPS = { reading: "Reading the data", more: "More options" };

export class OptionsForm {
  constructor(work, screen) {
    Object.assign(this, { work, screen, element: h("div.panel") });
    let drawn;
    work.on("change", (source) => {
      const recipe = JSON.stringify(work.doc.recipe);
      if (source !== this && recipe !== drawn) this.#draw();
      drawn = recipe;
    });
    this.#draw();
  }

  reveal(name) {
    const control = this.element.querySelector(`[data-key="${CSS.escape(name)}"]`);
    const group = control?.closest("details");
    if (group) group.open = true;
    control?.focus();
  }

  #draw() {
    const { work } = this;
    const { files, options } = work.recipe;
    // Required files have their own tabs, as does a grammar.
    const hasTab = ({ name, required, kind }) =>
      (required && (kind === "table" || kind === "file")) ||
      (name === "grammar" && work.needsGrammar);
    const fields = work.form.fields.filter((field) => !hasTab(field));
    const groupOf = ({ name, group }) => (name in files || name in options ? "front" : group);
    const within = (group) =>
      fields.filter((one) => groupOf(one) === group).map((one) => this.#field(one));
    const folded = Object.entries(GROUPS).map(([group, title]) => {
      const own = within(group);
      const open = Boolean(this.element.querySelector(`details.${group}[open]`));
      const summary = h("summary", { key: title }, title);
      return own.length > 0 && h(`details.${group}`, { open }, summary, own);
    });
    const reset = () => work.change(({ recipe }) => (recipe.options = {}));
    const { scrollTop } = this.element;
    fill(
      this.element,
      this.#jobs(),
      within("front"),
      folded,
      button("Reset the options", reset, { className: "link reset", key: "reset" }),
    );
    this.element.scrollTop = scrollTop;
  }

  #jobs() {
    const { work } = this;
    const { job } = work.form;
    const names = work.doc.start === "other" ? [job] : new Set([...work.start.jobs, job]);
    const choice = (name) =>
      h(
        "label.job",
        { title: site.jobs[name] },
        h("input", {
          type: "radio",
          name: "job",
          value: name,
          key: `job ${name}`,
          checked: name === job,
          onchange: () => work.choose(name),
        }),
        h("span", h("strong", name), " ", h("span.quiet", site.jobs[name])),
      );
    return h("fieldset.jobs", h("legend.unseen", "Job"), [...names].map(choice));
  }

  #field(field) {
    const { name, kind, label, help } = field;
    const value = this.work.doc.recipe.options[name];
    const set = (given) => this.work.set(name, given, this);
    const common = { id: `option-${name}`, key: name, "aria-describedby": `help-${name}` };
    const typed = { ...common, ...verbatim, placeholder: field.default };
    const text = () =>
      h("input", { ...typed, value: value ?? "", oninput: (e) => set(e.target.value) });
    const controls = {
      text,
      switch: () =>
        h("input", {
          ...common,
          type: "checkbox",
          checked: value === true,
          onchange: (e) => set(e.target.checked),
        }),
      choice: () => {
        const usual = field.required ? field.choices[0] : field.default;
        const choices = usual ? field.choices : ["", ...field.choices];
        const onchange = ({ target }) => set(target.value === usual ? "" : target.value);
        const listed = choices.map((one) => h("option", { value: one }, one || "(not set)"));
        return h("select", { ...common, value: value || usual, onchange }, listed);
      },
      lines: () => {
        const lines = [value || []].flat();
        const oninput = ({ target }) => {
          set(target.value.split("\n").filter((line) => line.trim()));
          target.rows = target.value.split("\n").length;
        };
        const rows = Math.max(1, lines.length);
        return h("textarea", {
          ...typed,
          placeholder: "One to a line",
          value: lines.join("\n"),
          rows,
          oninput,
        });
      },
    };
    const control = controls[kind]?.() ?? this.#files(field, field.numeric ? text() : null);
    return h(
      `div.field.${kind}`,
      h("label", { htmlFor: common.id, title: field.flag }, label),
      control,
      h("p.help", { id: `help-${name}` }, help),
    );
  }

  #files({ name, many, label }, number) {
    const { work, screen } = this;
    const own = work.files(name);
    const next = many ? own.length : 0;
    const remove = (i) => work.change(({ recipe }) => recipe.files[name].splice(i, 1));
    const take = async (files) => {
      for (const [i, file] of files.entries()) await work.attach(name, next + i, file.name, file);
    };
    const link = (text, act, key) =>
      button(text, act, { className: "link", key, "aria-label": `${text}: ${label}` });
    const listed = own.map((file, i) =>
      h(
        "p.attached",
        h("a", { href: screen.href("file", name, i), key: name }, file.name),
        link("Remove", () => remove(i), `remove ${name}`),
      ),
    );
    const adding = h(
      "p.attached",
      link("Choose a file…", () => pickFiles(take, { multiple: many }), name),
      link("Type or paste", () => screen.go("file", name, next), `type ${name}`),
    );
    return [listed, (many || !own.length) && [number, adding]];
  }
}
