// Making elements (`h`), and pacing work. Text is only ever put in as text.

export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "key") element.dataset.key = value;
    else if (key.includes("-") || key === "list" || key === "role")
      element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

/** Replace the children. Whatever had the focus passes it to the new one with its `key`. */
export function fill(element, ...children) {
  const old = document.activeElement;
  const key = element.contains(old) && old.dataset.key;
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  const heir = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir) heir.focus({ preventScroll: true });
  if (heir && typeof heir.selectionStart === "number") {
    heir.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
  return element;
}

/** For the report's own HTML, in which the renderer has escaped every piece of text. */
export function rendered(html) {
  const element = h("div.phonolearn");
  element.innerHTML = html;
  return element;
}

export const button = (text, onclick, more = {}) =>
  h("button", { type: "button", onclick, ...more }, text);

/** A box for transcriptions, which the browser must not correct. */
export const verbatim = {
  spellcheck: false,
  autocorrect: false,
  autocomplete: "off",
  autocapitalize: "off",
};

export const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Tell a screen reader. */
export function say(text) {
  document.getElementById("spoken").textContent = text;
}

export function banner(text, ...actions) {
  const element = document.getElementById("banner");
  const close = button("Close", () => banner());
  fill(element, text && [h("p.lines", text), actions.length ? actions : close]);
}

/** A message from a job. Each option that it names leads to that option's field. */
export function message(text, kind = "problem") {
  const parts = text.split(/(?<![\w-])(--[a-z][a-z-]*)/).map((part, i) => {
    if (i % 2 === 0) return part;
    const detail = part.slice(2).replaceAll("-", "_");
    const go = () => document.dispatchEvent(new CustomEvent("option", { detail }));
    return button(part, go, { className: "link" });
  });
  return h(/\n +\^/.test(text) ? `p.${kind}.pointing` : `p.${kind}`, parts);
}

const ABANDONED_MS = 3000;

/**
 * Wrap `ask(signal, …)` so that one call is under way at a time, and only the newest follows it.
 * A call that has become slow is abandoned. `element` is marked as busy until the last is done.
 */
export function latest(element, ask) {
  let running, next;
  const call = async (...given) => {
    if (running) {
      next = given;
      if (Date.now() - running.began > ABANDONED_MS) running.abort();
      return;
    }
    running = Object.assign(new AbortController(), { began: Date.now() });
    element.setAttribute("aria-busy", true);
    try {
      await ask(running.signal, ...given);
    } finally {
      const waiting = next;
      running = next = null;
      element.setAttribute("aria-busy", false);
      if (waiting) call(...waiting);
    }
  };
  return call;
}

export function pickFiles(take, properties = {}) {
  const input = h("input", { type: "file", ...properties });
  input.addEventListener("change", () => take([...input.files]));
  input.click();
}

export function acceptsFiles(element, take) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  element.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    element.classList.add("dropping");
  });
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    if (!hasFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    take([...event.dataTransfer.files]);
  });
  return element;
}
