// The first page: what the user has, their work so far, and the examples.

import { api, checkSize, site, upload } from "./api.js";
import { acceptsFiles, banner, button, fill, h, pickFiles, plural, when } from "./dom.js";

const RECENT = 5;
const visit = (id) => (location.hash = `#/${id}`);
const begin = async (what) => visit(await api("POST", "works", what));

export function home() {
  const starts = Object.entries(site.starts);
  const others = starts.filter(([, start]) => !start.hint);
  const page = h(
    "main.home",
    h(
      "header",
      h("div", h("h1", "phonolearn"), h("p", "Learn and test constraint-based grammars.")),
      button("Open a saved analysis…", () => pickFiles(openSaved, { accept: ".phonolearn" })),
    ),
    h("h2", "What do you have?"),
    h("div.starts", starts.filter(([, start]) => start.hint).map(card)),
    h(
      "p.others",
      "Or: ",
      others.flatMap(([start, { jobs }]) =>
        jobs.map((job) =>
          button(brief(job), () => begin({ start, job }), { className: "link", key: job }),
        ),
      ),
    ),
    h(
      "div.lists",
      works(),
      h("section", h("h2", "Examples"), h("ul.examples", site.examples.map(example))),
    ),
    h("footer", `Version ${site.version}. Everything stays on this computer.`),
  );
  return acceptsFiles(page, ([file]) => {
    if (file.name.endsWith(".phonolearn")) return openSaved([file]);
    banner(`Drop ${file.name} on the kind of data that it is.`);
  });
}

const brief = (job) => site.jobs[job].split(/[,.]/)[0].replace(/^./, (c) => c.toLowerCase());

function card([start, { title, hint, sample, jobs }]) {
  const rows = sample.split("\n").map((line) =>
    h(
      "tr",
      line.split("\t").map((c) => h("td", c)),
    ),
  );
  const element = h(
    "button.start",
    { type: "button", onclick: () => begin({ start }) },
    h("strong", title),
    h("span", hint),
    h("table", { "aria-hidden": "true" }, rows),
  );
  return acceptsFiles(element, async ([file]) => {
    if (file.name.endsWith(".phonolearn")) return openSaved([file]);
    const [form, stored] = await Promise.all([
      api("GET", `jobs/${jobs[0]}`),
      upload(file.name, file),
    ]);
    const recipe = { job: jobs[0], files: { [form.main]: [stored] } };
    await begin({ work: { title: file.name.replace(/\.\w+$/, "").slice(0, 200), start, recipe } });
  });
}

async function openSaved([file]) {
  checkSize(file);
  visit(await api("POST", "open", file));
}

function example({ name, description, job }) {
  const inside = [h("span.name", name), h("span", description), h("span.quiet", job)];
  return h(
    "li",
    button(inside, () => begin({ example: name }), { key: `example ${name}` }),
  );
}

function works() {
  const list = h("ul.works");
  const draw = (most) => {
    const rest = site.works.length - most;
    fill(
      list,
      site.works.slice(0, most).map(entry),
      rest > 0 &&
        h(
          "li",
          button(`${rest} more`, () => draw(Infinity), { className: "link" }),
        ),
      !site.works.length && h("li.quiet", "Whatever you start is kept here, as you go."),
    );
  };
  const entry = ({ id, work, changed, runs }) => {
    const title = work.title || "Untitled";
    const remove = async () => {
      if (!confirm(`Delete “${title}”, with its data and results? This cannot be undone.`)) return;
      await api("DELETE", `works/${id}`);
      site.works = site.works.filter((one) => one.id !== id);
      draw(Infinity);
    };
    const about = `${work.recipe.job} · ${plural(runs, "run")} · ${when(changed)}`;
    return h(
      "li",
      h("a", { href: `#/${id}` }, h("span.name", title), h("span.quiet", about)),
      button("Delete", remove, { className: "link", "aria-label": `Delete ${title}` }),
    );
  };
  draw(RECENT);
  return h("section", h("h2", "Your work"), list);
}
