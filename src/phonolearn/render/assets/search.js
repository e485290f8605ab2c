// Each searchable part keeps its items as [text, escaped HTML], and shows those that match.
const plain = (text) =>
  text.normalize("NFD").toLowerCase().replaceAll("ɡ", "g").replaceAll("ː", ":");

function searchable(root) {
  root.querySelectorAll(".searchable").forEach(searchWithin);
}

function searchWithin(part) {
  const [input, count, more, data] = ["input", "output", "button", "script"].map((name) =>
    part.querySelector(name),
  );
  const target = part.querySelector(".items") ?? part.querySelector("tbody");
  const items = JSON.parse(data.textContent.replaceAll("\ufdd0", "<"));
  const step = Number(part.dataset.step);
  let keys;
  let found = items;
  let shown = step;

  const draw = () => {
    const number = (n) => n.toLocaleString("en");
    target.innerHTML = found.slice(0, shown).map((item) => item[1]).join("");
    count.value = `${number(Math.min(shown, found.length))} of ${number(found.length)} ${part.dataset.noun}`;
    more.hidden = shown >= found.length;
  };
  input.addEventListener("input", () => {
    keys ??= items.map((item) => ` ${plain(item[0])} `);
    const words = plain(input.value).split(/\s+/).filter(Boolean);
    const whole = [];
    const partial = [];
    keys.forEach((key, i) => {
      if (words.every((word) => key.includes(word))) {
        (words.every((word) => key.includes(` ${word} `)) ? whole : partial).push(items[i]);
      }
    });
    found = whole.concat(partial);
    shown = step;
    draw();
  });
  more.addEventListener("click", () => {
    shown *= 4;
    draw();
  });
  draw();
}
