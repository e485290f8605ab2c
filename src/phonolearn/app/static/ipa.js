// The IPA keyboard. It types into whichever box last had the focus.

import { button, fill, h } from "./dom.js";

// Symbols stand under the key that they resemble, which Ctrl+I turns into each of them in turn.
const ALIKE = `aɑæɐɒ bβɓʙ cçɕ dðɖɗ eəɛɜɘɚɞ fɸ gɡɣɢɠʛ hʰħɦɥʜɧ iɪɨ jʲʝɟʄ lɬɫɭɮʎʟˡ mɱ nŋɲɳɴⁿ
  oɔøœɵɤɶ rɾɹɽɻʁʀɺ sʃʂ tθʈ uʊʉɯ vʌʋⱱ wʷʍɰ xχ yʏ zʒʐʑ ?ʔʕʡʢˤˀ !ǃǀǁǂʘ 'ˈˌʼ :ːˑ 0∅₀ >→`.split(/\s+/);
const OTHERS = ["t͡ʃ d͡ʒ t͡s d͡z ͡", "̃ ̥ ̬ ̩ ̯ ̪ ̺ ̻ ̤ ̰ ̘ ̙ ̝ ̞ ̟ ̠ ̈ ̆ ̚ ˠ ˞", "́ ̀ ̄ ̂ ̌ ̋ ̏ ˥ ˦ ˧ ˨ ˩ ꜜ", "σ α β μ"];

const panel = document.getElementById("ipa");
let target;

export function installKeyboard() {
  const groups = [
    ...ALIKE.map((own) => [own[0], [...own].slice(1)]),
    ...OTHERS.map((own) => ["", own.split(" ")]),
  ];
  const key = (symbol) =>
    button(/^\p{M}/u.test(symbol) ? `◌${symbol}` : symbol, () => type(symbol), {
      tabIndex: -1,
      value: symbol,
    });
  const keys = h(
    "div.keys",
    { role: "toolbar" },
    groups.map(([letter, own]) => h("span", letter && h("kbd", letter), own.map(key))),
  );
  keys.querySelector("button").tabIndex = 0;
  keys.addEventListener("mousedown", (event) => event.preventDefault()); // The box keeps the focus.
  keys.addEventListener("keydown", move);
  const help =
    "Or type a letter and press Ctrl+I until it is right. Ctrl+K comes here, and Esc goes back.";
  fill(panel, keys, h("p.help", help));

  document.addEventListener("focusin", ({ target: box }) => {
    if (typeof box.selectionStart === "number") target = box;
  });
  document.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
    if (event.key === "i" && event.target === target) cycle();
    else if (event.key === "k") {
      showKeyboard(true);
      keys.querySelector("[tabindex='0']").focus();
    } else return;
    event.preventDefault();
  });
}

export function showKeyboard(shown) {
  panel.hidden = !shown;
  document.querySelector("[aria-controls=ipa]")?.setAttribute("aria-expanded", shown);
}

export const keyboardButton = () =>
  button("IPA keyboard", () => showKeyboard(panel.hidden), {
    title: "Ctrl+K",
    "aria-controls": "ipa",
    "aria-expanded": !panel.hidden,
    onmousedown: (event) => event.preventDefault(),
  });

function type(symbol, start = target?.selectionStart) {
  if (!target?.isConnected || target.readOnly) return;
  // A diacritic belongs after what is selected, and not in its place.
  const from = /^\p{M}/u.test(symbol) ? target.selectionEnd : start;
  target.setRangeText(symbol, from, target.selectionEnd, "end");
  target.dispatchEvent(new Event("input", { bubbles: true }));
}

function cycle() {
  const at = target.selectionEnd - 1;
  const own = at >= 0 && ALIKE.find((group) => group.includes(target.value[at]));
  if (own) type(own[(own.indexOf(target.value[at]) + 1) % own.length], at);
}

function move(event) {
  if (event.key === "Escape") return target?.focus();
  const keys = [...panel.querySelectorAll("button")];
  const at = keys.indexOf(event.target);
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -12, ArrowDown: 12 }[event.key];
  // A letter goes to the symbols that resemble it.
  const alike = [...panel.querySelectorAll("kbd")].find((one) => one.textContent === event.key);
  const next = step ? keys.at((at + step) % keys.length) : alike?.nextSibling;
  if (!next) return;
  event.preventDefault();
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}
