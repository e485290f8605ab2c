// A run's result: the report's own sections, what changed, its exports, and how to repeat it.

import { api, download } from "./api.js";
import { banner, button, fill, h, message, rendered, say, when } from "./dom.js";
import { revisionPanel } from "./revise.js";
import { differences } from "./work.js";

const FORMATS = {
  ".docx": "Word",
  ".tex": "LaTeX",
  ".xlsx": "Excel",
  ".csv": "CSV",
  ".html": "Web page",
  ".OTGrammar": "Praat",
};
const PURPOSES = {
  report: "Report",
  tables: "Tables",
  plot: "Plots",
  save: "Model",
  save_grammar: "Grammar",
  export: "Tableaux",
};
const ENDINGS = {
  cancelled: "This run was cancelled.",
  interrupted: "This run had not finished when phonolearn was closed.",
};
const [FEW_CHANGES, SHORT_SUMMARY] = [8, 700];

export function resultView({ work, screen, left }, id) {
  const [tools, menus] = [h("div.tools"), h("span.menus")];
  const body = h("div.report", { tabIndex: 0, role: "region", "aria-label": "Result" });
  const current = () => work.runs.find((run) => run.id === id) ?? work.runs.at(-1);
  let drawn, listed;

  const update = () => {
    const run = current();
    const states = JSON.stringify(work.runs.map((one) => [one.id, one.state]));
    if (states !== listed) fill(tools, run && [runChooser(work, screen, run), menus]);
    listed = states;
    const state = `${run?.id} ${run?.state}`;
    if (state === drawn) return run?.state === "running" && progressOf(run, body.firstChild);
    drawn = state;
    fill(menus);
    screen.offerRevisions(null);
    if (!run) return fill(body, h("p.opening", "There are no results yet. Press Run."));
    if (run.state === "running") return fill(body, progressOf(run, h("div.waiting")));
    const show = (...parts) => (fill(body, parts).dataset.shown = run.id);
    if (!run.text) return show(unfinished(work, screen, run));
    api("GET", `runs/${run.id}/page`).then((page) => {
      if (left.aborted || drawn !== state) return;
      if (!page.sections) return show(received(work, screen, run, page.text));
      show(report(work, run, page));
      searchable(body);
      fill(
        menus,
        contents(body),
        screen.hasBoard && toBoard(work, screen, page),
        exportMenu(work, run, page),
      );
      screen.offerRevisions(revisionPanel({ work, screen, left }, run, page, body.firstChild));
    });
  };
  work.on("runs", update, left);
  update();
  return h("div.result", tools, body);
}

export function progressOf({ number, recipe, stage, fraction, seconds }, element) {
  if (!element.firstChild) fill(element, h("progress", { "aria-label": `Run ${number}` }), h("p"));
  const [bar, text] = element.children;
  if (fraction === null) bar.removeAttribute("value");
  else bar.value = fraction;
  text.textContent = `${recipe.job}, ${Math.floor(seconds)} s: ${stage}`;
  return element;
}

const titleOf = (run) => `Run ${run.number}: ${run.recipe.job}`;

function runChooser(work, screen, shown) {
  const option = (run) => {
    const more = run.state === "done" ? run.steps.join("; ").slice(0, 40) : run.state;
    return h("option", { value: run.id }, [titleOf(run), more].filter(Boolean).join(" · "));
  };
  const onchange = ({ target }) => screen.go("result", target.value);
  const remove = async () => {
    if (!confirm(`Delete run ${shown.number}?`)) return;
    await api("DELETE", `runs/${shown.id}`);
    await work.poll();
  };
  return [
    h(
      "select.runs",
      { "aria-label": "Run", key: "runs", value: shown.id, onchange },
      work.runs.toReversed().map(option),
    ),
    h("span.quiet", when(shown.when)),
    button("Delete", remove, { className: "link", "aria-label": "Delete this run" }),
  ];
}

const again = (work, screen, run, text) =>
  button(text, () => work.restore(run.recipe).then(() => screen.run()));

function unfinished(work, screen, run) {
  const { main } = work.form;
  return [
    h("h1", titleOf(run)),
    message(run.message || ENDINGS[run.state], run.message ? "problem" : "note"),
    h(
      "p.actions",
      run.state === "refused"
        ? main && h("a", { href: screen.href("file", main, 0) }, "Go to the data")
        : again(work, screen, run, "Run it again"),
    ),
  ];
}

function received(work, screen, run, text) {
  const told = `This is the result as it was saved, by version ${run.version}. Run it here to revise or export it.`;
  return [
    h("h1", titleOf(run)),
    h("p.actions", told, again(work, screen, run, "Run it here")),
    h("pre", text),
  ];
}

function report(work, run, page) {
  const section = ([title, html]) => h("section", title && h("h2", title), rendered(html));
  const [first, ...rest] = page.sections.map(section);
  const changed = whatChanged(work, run);
  return h(
    "div",
    h("h1", page.title),
    h("p.help.lines", page.reading),
    page.notes.map((note) => message(note, "note")),
    // A long summary would push the changes out of sight.
    first.textContent.length > SHORT_SUMMARY ? [changed, first] : [first, changed],
    rest,
    repeating(run, page),
  );
}

function whatChanged(work, run) {
  const others = work.runs.filter(
    (one) => one.facts && one !== run && one.recipe.job === run.recipe.job,
  );
  let other = others.findLast((one) => one.number < run.number);
  if (!other) return null;
  const body = h("div");
  const compare = async () => {
    const { tables, same } = await api("GET", `runs/${run.id}/changes/${other.id}`);
    const follows = other === others.findLast((one) => one.number < run.number);
    const asked = follows && run.steps.length ? run.steps : differences(other.recipe, run.recipe);
    const part = ([title, count, html], i) => {
      const table = rendered(html);
      table.querySelector("h4").remove();
      const open = count <= FEW_CHANGES && i < 3;
      return h("details", { open }, h("summary", `${title} (${count})`), table);
    };
    fill(
      body,
      h("p", asked.length ? `${asked.join(". ")}.` : "The data and options are the same."),
      tables.map(part),
      same.length > 0 &&
        h(
          "p.unchanged",
          `Unchanged, to two decimal places: ${same.join(", ").replaceAll("_", " ")}.`,
        ),
    );
  };
  const onchange = ({ target }) => {
    other = others.find((one) => one.id === target.value);
    compare();
  };
  const choices = others.map((one) => h("option", { value: one.id }, `run ${one.number}`));
  compare();
  const select = h(
    "select",
    { "aria-label": "Run to compare with", value: other.id, onchange },
    choices,
  );
  return h(
    "section.changes",
    h("div.row", h("h2", "What changed"), h("label", "since ", select)),
    body,
  );
}

function repeating(run, { command, python }) {
  const block = (title, text) => {
    const copy = async ({ target }) => {
      await navigator.clipboard.writeText(text);
      target.textContent = "Copied";
    };
    return [
      h("div.row", h("h3", title), button("Copy", copy, { className: "link" })),
      h(`pre.${title.toLowerCase()}`, text),
    ];
  };
  const hasFiles = Object.keys(run.recipe.files).length > 0;
  const files = exporter(run, "inputs.zip", "download its files", { className: "link" });
  return h(
    "section",
    h("h2", "To repeat this"),
    hasFiles &&
      h("p", "First ", files, ", which have your edits, and unpack them where you will run it."),
    block("Command", command),
    block("Python", python),
  );
}

function contents(body) {
  const headings = [...body.querySelectorAll("h2")];
  const onchange = ({ target }) => {
    headings[target.value]?.scrollIntoView();
    target.value = "";
  };
  const choices = headings.map((heading, value) => h("option", { value }, heading.textContent));
  return h(
    "select.contents",
    { "aria-label": "Contents", onchange },
    h("option", { value: "" }, "Contents"),
    choices,
  );
}

function toBoard(work, screen, { strata }) {
  const open = () => {
    work.change((doc) => (doc.strata = strata));
    screen.go("ranking");
  };
  return strata.length > 0 && button("Drag this ranking", open);
}

/** A button that makes a file and downloads it. While it waits, it cancels. */
function exporter(run, name, text, more = {}) {
  let waiting;
  const act = async () => {
    if (waiting) return waiting.abort();
    waiting = new AbortController();
    own.textContent = "Making… (cancel)";
    try {
      const { file, notes } = await api(
        "POST",
        `runs/${run.id}/exports/${name}`,
        undefined,
        waiting.signal,
      );
      if (notes.length) banner(notes.join("\n"));
      if (file) download(file);
      say(`${file?.name ?? "Nothing"} is ready.`);
    } finally {
      waiting = null;
      own.textContent = text;
    }
  };
  const own = button(text, act, { key: name, ...more });
  return own;
}

function exportMenu(work, run, page) {
  const line = (purpose, buttons, title) => [h("dt", { title }, purpose), h("dd", buttons)];
  const offers = page.offers.map(([help, name, endings]) => {
    const label = (ending) => FORMATS[ending] ?? (ending.slice(1).toUpperCase() || "Download");
    const buttons = endings.map((ending) => exporter(run, name + ending, label(ending)));
    return line(PURPOSES[name] ?? help, buttons, help);
  });
  const whole = line("Result", [
    exporter(run, "json.json", "JSON"),
    exporter(run, "text.txt", "Text"),
  ]);
  const carryOn = (job, text) => {
    const recipe = { job, files: { model: [run.exports["save.json"]] } };
    return button(text, () => work.branch(job, "model", recipe));
  };
  const using =
    "save.json" in run.exports &&
    line("Use the model", [
      carryOn("predict", "On new data"),
      run.recipe.job === "phonotactics" && carryOn("sample", "To draw words"),
    ]);
  const menu = h("details.menu", h("summary", "Export"), h("dl", offers, whole, using));
  menu.addEventListener(
    "keydown",
    ({ key }) => key === "Escape" && ((menu.open = false), menu.firstChild.focus()),
  );
  menu.addEventListener(
    "focusout",
    ({ relatedTarget: next }) => next && !menu.contains(next) && (menu.open = false),
  );
  return menu;
}
