// Writing a constraint, with what it matches in sight: `matcher`, and the `constraintBench`.

import { api, Refusal } from "./api.js";
import { button, fill, h, latest, message, plural, say, verbatim } from "./dom.js";

let library;

/** Offer the named constraints as completions, in any box whose list is "library". */
export function offerLibrary(work) {
  library ??= work.ask("library").then((named) => {
    const choices = named.map(([value, meaning]) => h("option", { value }, meaning));
    document.body.append(h("datalist", { id: "library" }, choices));
  });
}

/** Return an element, and a function that shows a constraint's matches in it. */
export function matcher(work) {
  const element = h("div.matches", { "aria-live": "polite" });
  const show = latest(element, async (signal, text) => {
    if (!text.trim()) return fill(element);
    await work.settle();
    const found = await work
      .ask("matches", { text, generating: work.needsGrammar }, signal)
      .catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        return { error: error.message };
      });
    fill(element, found.error ? message(found.error, "note") : described(found));
  });
  return [element, show];
}

function described({ name, notation, meaning, segments, counted, words, violating, examples }) {
  const classes = Object.entries(segments).flatMap(([one, members]) => [
    h("dt", one),
    h("dd", members.join(" ") || "no segment"),
  ]);
  const listed = examples.map(([word, n]) => (n === 1 ? word : `${word} ×${n}`)).join(", ");
  const rest = violating > examples.length ? ", …" : "";
  return [
    h("p", meaning, name !== notation && h("span.quiet", ` ${notation}`)),
    classes.length > 0 && h("dl", classes),
    counted && h("h4", `${violating.toLocaleString("en")} of ${plural(words, "word")} match`),
    counted && h("p.words", listed + rest),
  ];
}

/** Change the draft as the user has asked. `learned` is the grammar that a result would save. */
export async function revise(work, { kind, name = "", old = "", text = "", learned = null }) {
  await work.settle();
  const given = { kind, name, old, new: text, learned };
  const { recipe, step } = await api("POST", "revise", { recipe: work.recipe, arguments: given });
  work.change((doc) => {
    for (const option of Object.keys(work.recipe.files)) delete doc.recipe.files[option];
    for (const [option, own] of Object.entries(recipe.files)) {
      doc.recipe.files[option] = own.map((file) => ({ part: "", ...file }));
    }
    doc.recipe.options = recipe.options;
    if (doc.steps.at(-1) !== step) doc.steps.push(step);
  });
  say(step);
}

export function constraintBench(work) {
  const [matches, show] = matcher(work);
  const input = h("input", {
    ...verbatim,
    id: "new-constraint",
    list: "library",
    placeholder: "NoCoda, or *[-son,+voice]#",
    oninput: () => show(input.value),
  });
  const add = async (event) => {
    event.preventDefault();
    if (!input.value.trim()) return;
    const { error } = await work.ask("matches", {
      text: input.value,
      generating: work.needsGrammar,
    });
    if (error) return fill(matches, message(error));
    await revise(work, { kind: "constraint", text: input.value });
    input.value = "";
  };
  offerLibrary(work);
  const element = h(
    "form.bench",
    { onsubmit: add },
    h("label", { htmlFor: input.id }, "Write a constraint"),
    h("div.row", input, button("Add", null, { type: "submit" })),
    h("p.help", "Type a name or the notation, and see what it matches in your data."),
    matches,
  );
  /** Also show whichever constraint the caret is on, in a grammar's text. */
  const follow = (editor) => {
    let last;
    const look = () => {
      const text = constraintAt(editor.value, editor.selectionStart);
      if (text && text !== last) show((last = text));
    };
    for (const kind of ["input", "keyup", "click"]) editor.addEventListener(kind, look);
  };
  return { element, follow };
}

function constraintAt(text, caret) {
  const keys = [...text.slice(0, caret).matchAll(/^\s*\[*([a-z_.]+)\s*[=\]]/gm)];
  if (!/(constraints|inviolable)$/.test(keys.at(-1)?.[1] ?? "")) return "";
  const start = text.lastIndexOf("\n", caret - 1) + 1;
  const [line] = text.slice(start).split("\n", 1);
  if (/^\s*#|"""/.test(line)) return "";
  if (!line.includes('"')) return /^\s*(\]|constraints|inviolable)/.test(line) ? "" : line.trim();
  const within = ({ index, 0: whole }) =>
    start + index < caret && caret <= start + index + whole.length;
  return [...line.matchAll(/"([^"]*)"?/g)].find(within)?.[1] ?? "";
}
