// Talking to the server.

import { h } from "./dom.js";

export class Refusal extends Error {
  constructor(text, status) {
    super(text);
    this.status = status;
  }
}

const GONE =
  "phonolearn is not answering. Start it again with “phonolearn app”, and open the address " +
  "that it prints. Keep this tab open if it has unsaved changes.";

/** What the server offers: its starts, jobs, examples and limits. */
export const site = {};

// An answer may redraw what is being clicked, which would lose the click. So answers wait for it.
const LONGEST_CLICK_MS = 1000;
let clicking;
addEventListener("pointerdown", () => {
  clicking = new Promise((done) => {
    setTimeout(done, LONGEST_CLICK_MS);
    for (const kind of ["pointerup", "pointercancel"]) {
      addEventListener(kind, () => setTimeout(done), { once: true });
    }
  });
});

export async function api(method, path, body, signal) {
  const data = body instanceof Blob ? body : JSON.stringify(body);
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, { method, body: data, signal });
    answer = await response.json();
  } catch (error) {
    throw error.name === "AbortError" ? error : new Refusal(GONE, 0);
  }
  await clicking;
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

export const ask = (question, recipe, given = {}, signal = undefined) =>
  api("POST", `ask/${question}`, { recipe, arguments: given }, signal);

export function checkSize(file) {
  if (file.size > site.limit) {
    throw new Refusal(`${file.name} is over the limit of ${site.limit / 1e6} MB.\nSplit it.`, 413);
  }
}

/** Store a file or some text, under a name that is safe in a command and in a zip file. */
export async function upload(name, content) {
  const blob = content instanceof Blob ? content : new Blob([content]);
  checkSize({ name, size: blob.size });
  return { name: safeName(name), digest: await api("POST", "files", blob), part: "" };
}

export const safeName = (name) =>
  name
    .slice(-190)
    .split("/")
    .map((step) => step.replace(/^[-.]|[\\:*?"<>|#\x00-\x1f]/g, "_") || "_")
    .join("/");

export function download(file) {
  const href = `/api/files/${file.digest}?name=${encodeURIComponent(file.name)}`;
  h("a", { href, download: "" }).click();
}
