// Answering a result: fixing forms, rejecting rules, marking exceptions, and trying new words.

import { ask, Refusal, upload } from "./api.js";
import { matcher, offerLibrary, revise } from "./bench.js";
import { button, fill, h, latest, message, rendered, verbatim } from "./dom.js";
import { differences } from "./work.js";

const MOST_LISTED = 2000;

export function revisionPanel({ work, screen, left }, run, page, report) {
  const { subjects } = page;
  const learned = run.exports["save_grammar.toml"]?.digest ?? null;
  const has = (name) => run.recipe.job === work.form.job && work.field(name);
  const editors = [
    has("underlying") && subjects.morpheme.length && underlying,
    (has("process") || has("grammar")) && subjects.process.length && process,
    has("grammar")
      ? (subjects.constraint.length || learned) && constraint
      : has("forbid") && subjects.constraint.length && rejection,
    has("exception") && subjects.word.length && exception,
  ]
    .filter(Boolean)
    .map((make) => make(work, subjects, learned));
  const parts = [
    ...editors.map((editor) => editor.element),
    page.trying && trial(work, run, page, left),
    "mappings" in run.exports && handwork(work, run, page),
  ].filter(Boolean);
  const pending = h("div.pending");
  const draw = () => {
    const changed = differences(run.recipe, work.recipe);
    const isLast = run.id === work.runs.at(-1)?.id;
    const steps = isLast && work.doc.steps.length ? work.doc.steps : changed;
    const undo = button(
      isLast ? "Discard these" : "Go back to this run",
      () => work.restore(run.recipe),
      { className: "link" },
    );
    fill(
      pending,
      changed.length > 0 && [
        h("h3", "For the next run"),
        h(
          "ul",
          steps.map((step) => h("li", step)),
        ),
        undo,
      ],
    );
  };
  work.on("change", draw, left);
  draw();
  if (!parts.length) return pending.firstChild ? pending : null;
  linkRows(report, editors, screen);
  const help =
    editors.length > 0 &&
    h("p.help", "Click a row of the result, or choose below. Then run again, to see what changes.");
  return [help, parts, pending];
}

/** A click on a row opens the editor for whatever the row is about. */
function linkRows(report, editors, screen) {
  const subjectOf = ({ target }) => {
    const row = target.closest("table.plain tbody tr");
    const headings = [...(row?.closest("table").tHead.rows[0].cells ?? [])].slice(0, 2);
    for (const [at, { textContent: heading }] of headings.entries()) {
      const text = row.cells[at]?.textContent ?? "";
      const names = [text, text.split(" = ")[0], text.replace(/^\[(.*)\]$/, "$1")];
      for (const editor of editors.filter((one) => one.headings.includes(heading))) {
        const name = names.find((one) => editor.known.has(one));
        if (name) return { row, editor, name };
      }
    }
  };
  report.addEventListener("mouseover", (event) => subjectOf(event)?.row.classList.add("revisable"));
  report.addEventListener("click", (event) => {
    const found = subjectOf(event);
    if (!found || !getSelection().isCollapsed) return;
    screen.showSide("Revise");
    found.editor.open(found.name);
  });
}

/** One kind of revision: a choice among `items`, perhaps a new text for it, and what to do. */
function editor(work, { kind, title, noun, items, headings, learned, box, actions, below, shown }) {
  const known = new Map(items);
  const id = `revise-${kind}`;
  const choices = items.slice(0, MOST_LISTED).map(([value]) => h("option", { value }, value));
  const isSearched = kind === "morpheme" || kind === "word";
  const chooser = isSearched
    ? h("input", { ...verbatim, id, list: `${id}s` })
    : h("select", { id }, choices);
  const text = box && h("input", { ...verbatim, id: `${id}-text`, ...box });
  const problem = h("div");
  const chosen = () => {
    if (text) text.value = known.get(chooser.value) ?? "";
    fill(problem);
    shown?.(text.value);
  };
  chooser.addEventListener("input", chosen);
  text?.addEventListener("input", () => shown?.(text.value));
  const act = async (how) => {
    const name = chooser.value;
    const change = { kind, name, old: known.get(name), text: text?.value ?? "", learned, ...how };
    if (how.byName) change.old = name;
    try {
      if (change.name !== "" && !known.has(name))
        throw new Refusal(`There is no ${noun} “${name}”. Choose one from the list.`);
      if (!name && !("name" in how)) throw new Refusal(`Choose a ${noun} first.`);
      if (text && !("text" in how) && !change.text.trim()) throw new Refusal("The box is empty.");
      await revise(work, change);
      fill(problem);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(problem, message(error.message));
    }
  };
  const [[first, usual], ...others] = Object.entries(actions);
  const element = h(
    "details",
    { name: "revision", ontoggle: () => element.open && !text?.value && chosen() },
    h("summary", title),
    h(
      "form",
      { onsubmit: (event) => (event.preventDefault(), act(usual)) },
      h(
        "div.field",
        h(
          "label",
          { htmlFor: id },
          noun.replace(/^./, (c) => c.toUpperCase()),
        ),
        chooser,
      ),
      isSearched && h("datalist", { id: `${id}s` }, choices),
      text && h("div.field", h("label", { htmlFor: text.id }, box.title), text),
      h(
        "p.actions",
        button(first, null, { type: "submit" }),
        others.map(([label, how]) => button(label, () => act(how))),
      ),
      problem,
      below,
    ),
  );
  const open = (name) => {
    chooser.value = name;
    chosen();
    element.open = true;
    (text || chooser).focus();
  };
  return { element, open, known, headings };
}

const underlying = (work, subjects) =>
  editor(work, {
    kind: "morpheme",
    title: "Fix an underlying form",
    noun: "morpheme",
    items: subjects.morpheme,
    headings: ["morpheme", "stem", "affix"],
    box: { title: "Underlying form" },
    actions: { "Fix it": {}, "Let it be learned": { text: "" } },
  });

const process = (work, subjects, learned) =>
  editor(work, {
    kind: "process",
    title: "Edit or reject a process",
    noun: "process",
    items: subjects.process,
    headings: ["name", "process", "first"],
    learned,
    box: { title: "Rule" },
    actions: {
      "Use this": {},
      Reject: { text: "" },
      "Add as new": { name: "", old: "" },
      // A search may answer a rejected rule with another of the same kind.
      ...(!work.files("grammar").length && {
        "Reject all of this name": { text: "", byName: true },
      }),
    },
  });

function constraint(work, subjects, learned) {
  const common = {
    kind: "constraint",
    noun: "constraint",
    items: subjects.constraint,
    headings: ["constraint"],
    learned,
  };
  if (subjects.constraint.some(([, notation]) => !notation)) {
    return editor(work, {
      ...common,
      title: "Leave out a constraint",
      actions: { "Leave it out": {} },
    });
  }
  const [below, shown] = matcher(work);
  return editor(work, {
    ...common,
    title: "Edit or reject a constraint",
    box: { title: "Notation", list: "library", onfocus: () => offerLibrary(work) },
    actions: { "Use this": {}, Reject: { text: "" }, "Add as new": { name: "", old: "" } },
    below,
    shown,
  });
}

const rejection = (work, subjects) =>
  editor(work, {
    kind: "constraint",
    title: "Reject a constraint",
    noun: "constraint",
    items: subjects.constraint,
    headings: ["constraint"],
    actions: { Reject: {} },
  });

function underItsGrammar({ exports, recipe }, { onward }) {
  const { features } = recipe.files;
  const files = { inputs: [exports.mappings], grammar: [exports["save_grammar.toml"]], features };
  return { job: "tableau", files, options: onward };
}

/** For a learner that takes no grammar, so that its constraints cannot be edited in place. */
function handwork(work, run, page) {
  const recipe = underItsGrammar(run, page);
  const open = () => work.branch("grammar", "inputs", recipe, "/file/grammar/0");
  const told = "Its grammar and a few of the words become a new analysis, to edit and rerank.";
  return h(
    "details",
    { name: "revision" },
    h("summary", "Edit the constraints"),
    h("p.help", told),
    h("p.actions", button("Open the grammar", open)),
  );
}

const exception = (work, subjects) =>
  editor(work, {
    kind: "word",
    title: "Mark an exception",
    noun: "word",
    items: subjects.word,
    headings: ["word", "form"],
    actions: { "Mark it": {} },
  });

/** The words that are tried stay with the analysis, so each new result is asked about them too. */
function trial(work, run, page, left) {
  const heading = page.trying;
  const inflects = heading === "morphemes";
  const word = h("input", {
    ...verbatim,
    id: "try-word",
    placeholder: inflects ? "wug-plural" : "",
  });
  const form = inflects && h("input", { ...verbatim, id: "try-form" });
  const [list, answer] = [h("p.actions"), h("div.answer", { "aria-live": "polite" })];
  const evaluate = latest(answer, async (signal) => {
    const { tried } = work.doc;
    const drop = (i) => () => (work.change((doc) => doc.tried.splice(i, 1), list), evaluate());
    fill(
      list,
      tried.map(([one], i) =>
        button(`${one} ×`, drop(i), { className: "tag", "aria-label": `Forget ${one}` }),
      ),
    );
    if (!tried.length) return fill(answer);
    fill(answer, h("p.help", "Working…"));
    let [recipe, given] = [run.recipe, { inputs: tried.map(([one]) => one) }];
    if (!("save.json" in run.exports) && recipe.job !== "tableau") {
      recipe = underItsGrammar(run, page);
    } else if (recipe.job !== "tableau") {
      const rows = inflects
        ? [[heading, "form"], ...tried]
        : [[heading.replace("form", "Form"), ""], ...tried];
      const items = [
        await upload("new-words.tsv", rows.map((row) => `${row.join("\t")}\n`).join("")),
      ];
      [recipe, given] = [
        { job: "predict", files: { model: [run.exports["save.json"]], items } },
        {},
      ];
    }
    try {
      fill(answer, rendered(await ask("glance", recipe, given, signal)));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(answer, message(error.message));
    }
  });
  const onsubmit = (event) => {
    event.preventDefault();
    if (!word.value.trim()) return;
    work.change((doc) => doc.tried.push([word.value.trim(), form ? form.value.trim() : ""]), list);
    event.target.reset();
    word.focus();
    evaluate();
  };
  const field = (input, label) => h("div.field", h("label", { htmlFor: input.id }, label), input);
  const element = h(
    "details",
    { name: "revision", ontoggle: () => element.open && !left.aborted && evaluate() },
    h("summary", "Try a new word"),
    h(
      "form",
      { onsubmit },
      field(word, { morphemes: "Its morphemes", form: "New word", input: "New input" }[heading]),
      form && [
        field(form, "Its form, if you know it"),
        h("p.help", "For a new stem, give one word with its form, and ask for the others."),
      ],
      h("p.actions", button("Try it", null, { type: "submit" })),
    ),
    list,
    answer,
  );
  return element;
}
