// The page's start, and its addresses: #/ for home, and #/ID/VIEW for an analysis.

import { api, Refusal, site } from "./api.js";
import { banner, fill, h } from "./dom.js";
import { home } from "./home.js";
import { installKeyboard, showKeyboard } from "./ipa.js";
import { Screen } from "./screen.js";
import { Work } from "./work.js";

const root = document.getElementById("screen");
let screen;

async function route() {
  const [, id, ...view] = location.hash.split("/").map(decodeURIComponent);
  if (screen && screen.work.id === id) return screen.show(view);
  if (screen) {
    const leaving = screen.work;
    screen = null;
    await leaving.close();
  }
  const address = location.hash;
  if (!id || !site.starts) Object.assign(site, await api("GET", "home"));
  if (!id) {
    document.title = "phonolearn";
    showKeyboard(false);
    return fill(root, home());
  }
  fill(root, h("p.opening", "Opening…"));
  try {
    const work = await Work.open(id);
    if (location.hash !== address) return work.close();
    screen = new Screen(work);
  } catch (error) {
    location.replace("#/");
    throw error;
  }
  fill(root, screen.element);
  screen.show(view);
}

addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof Refusal || reason.name === "AbortError") event.preventDefault();
  if (reason.name !== "AbortError") banner(reason.message);
});
// A file that is dropped beside its target must not take the place of the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (e) => e.dataTransfer.types.includes("Files") && e.preventDefault());
}
addEventListener("beforeunload", (event) => screen?.work.isUnsaved && event.preventDefault());
addEventListener("hashchange", route);

// The cookie has the token now, so it need not stand in the address or the history.
history.replaceState(null, "", `/${location.hash}`);
installKeyboard();
route();
