// Constraints to drag into a ranking, with the winners and tableaux that follow.

import { Refusal } from "./api.js";
import { constraintBench, revise } from "./bench.js";
import { banner, button, fill, h, latest, message, plural, rendered, same, say } from "./dom.js";

const MOST_WINNERS = 200;

export function boardView({ work, screen, left }) {
  const [row, actions] = [
    h("div.strata", { role: "group", "aria-label": "Ranking" }),
    h("div.actions"),
  ];
  const [winners, tableaux] = [h("div.winners"), h("div.tableaux")];
  const isListed = !work.needsGrammar;
  let [strata, before, dragged, asked] = [[], null, null, null];
  // With several levels, one is dragged at a time, and its ranking is written in the grammar.
  let [levels, level] = [[], 0];
  let writing = Promise.resolve();
  const posed = () => JSON.stringify([work.recipe, work.doc.strata, level]);
  const help =
    "Drag a constraint into a gap to rank it, or onto another to leave the two unranked. " +
    "By keyboard, ← and → move it, and Delete removes it.";
  const element = h(
    "div.board",
    h("div.ranking", row, h("div.row", h("p.help", help), actions)),
    h(
      "div.outcome",
      tableaux,
      h("div.beside", winners, !isListed && constraintBench(work).element),
    ),
  );

  const evaluate = latest(element, async (signal) => {
    await writing;
    const question = posed();
    if (left.aborted || question === asked) return;
    try {
      if (!isListed && !work.files("grammar").length) {
        throw new Refusal("There are no constraints yet. Write one below.");
      }
      const found = await work.ask("board", { strata: work.doc.strata, level }, signal);
      if (question !== posed()) return;
      asked = question;
      show(found);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      asked = null;
      fill(tableaux, message(error.message, strata.length ? "problem" : "note"));
      fill(winners);
    }
  });

  function show(found) {
    ({ levels, level } = found);
    if (!same(strata, found.strata)) draw(found.strata);
    const changed = ([word, own]) => before?.has(word) && before.get(word) !== own;
    const hasObserved = found.winners.some(([, , observed]) => observed);
    const line = (one) => {
      const [word, own, observed, missed] = one;
      const was = changed(one) && h("span.quiet", ` was ${before.get(word)}`);
      const heard =
        hasObserved && h(missed ? "td.l.missed" : "td.l", observed, missed && " (loses)");
      return h(
        was ? "tr.best" : "tr",
        h("td.l", word),
        h("td.l", h("span.winner", own), was),
        heard,
      );
    };
    const listed =
      found.winners.length > 15
        ? found.winners.toSorted((a, b) => changed(b) - changed(a))
        : found.winners;
    const headings = ["input", "winner", hasObserved && "observed"].map(
      (text) => text && h("th.l", text),
    );
    const rest = listed.length - MOST_WINNERS;
    fill(
      winners,
      h(
        "div.phonolearn",
        h("h3", "Winners"),
        h(
          "table.plain",
          h("thead", h("tr", headings)),
          h("tbody", listed.slice(0, MOST_WINNERS).map(line)),
        ),
      ),
      rest > 0 && h("p.help", `… and ${plural(rest, "more input")}.`),
    );
    const more =
      found.more > 0 &&
      h("p.help", `There are ${found.more.toLocaleString("en")} more tableaux, which a run shows.`);
    fill(tableaux, rendered(found.tableaux.join("")), more);
    const count = found.winners.filter(changed).length;
    if (before) say(`${found.ranking}. ${plural(count, "winner")} changed.`);
    before = new Map(found.winners.map(([word, own]) => [word, own]));
    const [job, option, text] = isListed
      ? ["rank", "fixed", "Run rank with this fixed"]
      : ["tableau", "ranking", "Run with this ranking"];
    const run = async () => {
      // What is on the screen may be a move behind.
      await writing;
      const { ranking } = await work.ask("board", { strata: work.doc.strata });
      const serial = work.recipe.options.framework === "serial";
      if (work.form.job !== job) await work.choose(job);
      if (serial) work.set("framework", "serial");
      work.set(option, levels.length ? [] : [ranking]);
      await screen.run();
    };
    const choices = levels.map((value) => h("option", { value }, `Stratum ${value + 1}`));
    const onchange = ({ target }) => {
      level = Number(target.value);
      evaluate();
    };
    const reset = () => work.change((doc) => (doc.strata = []));
    fill(
      actions,
      levels.length
        ? h("select", { "aria-label": "Stratum", key: "level", value: level, onchange }, choices)
        : button("Start again", reset, { key: "reset" }),
      button(text, run, { key: "run" }),
    );
  }

  /** Even places are the gaps around the strata, and odd ones the strata themselves. */
  function move(name, place) {
    const places = [[], ...strata.flatMap((own) => [own.filter((other) => other !== name), []])];
    places[place]?.push(name);
    const moved = places.filter((own) => own.length);
    if (!places[place] || same(moved, strata)) return;
    draw(moved);
    asked = null;
    if (!levels.length) return work.change((doc) => (doc.strata = moved));
    const text = moved.map((own) => own.join(", ")).join(" >> ");
    const change = { kind: "ranking", name: String(level), text };
    writing = writing.then(() => revise(work, change)).catch((error) => banner(error.message));
  }

  function target(kind, place, ...children) {
    const over = (on) => (event) => {
      if (!dragged) return;
      event.preventDefault();
      own.classList.toggle("dropping", on);
    };
    const ondrop = (event) => {
      over(false)(event);
      if (dragged) move(dragged, place);
      dragged = null;
    };
    const handlers = {
      ondragenter: over(true),
      ondragover: over(true),
      ondragleave: over(false),
      ondrop,
    };
    const own = h(kind, handlers, children);
    return own;
  }

  function chip(name, rank) {
    const ondragstart = ({ dataTransfer }) => {
      dataTransfer.setData("text/plain", name);
      dragged = name;
    };
    const onkeydown = (event) => {
      const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (way) move(name, 2 * rank + 1 + way * (strata[rank].length > 1 ? 1 : 2));
      else if (event.key === "Delete" || event.key === "Backspace")
        revise(work, { kind: "constraint", name });
      else return;
      event.preventDefault();
    };
    const described = {
      role: "button",
      "aria-description": `Rank ${rank + 1} of ${strata.length}`,
    };
    const handlers = { ondragstart, ondragend: () => (dragged = null), onkeydown };
    return h(
      "span.chip",
      { ...described, ...handlers, draggable: true, tabIndex: 0, key: name },
      name,
    );
  }

  function draw(given) {
    strata = given;
    const parts = strata.flatMap((own, rank) => [
      target(
        "span.stratum",
        2 * rank + 1,
        own.map((name) => chip(name, rank)),
      ),
      target("span.gap", 2 * rank + 2, rank < strata.length - 1 && "≫"),
    ]);
    fill(row, target("span.gap", 0), parts);
  }

  work.on("change", () => evaluate(), left);
  work.settle().then(evaluate);
  return element;
}
