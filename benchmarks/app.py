"""The app's delays as a user meets them, in Chromium, beside the same work done another way.

python benchmarks/app.py
"""

import random
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
import timing
from browsing import SCREEN, RunningApp, Tab
from playwright.sync_api import sync_playwright

# Resolves with the milliseconds from an act to the first frame that shows its effect.
TIMED = """async () => {
    const frame = () => new Promise((shown) => requestAnimationFrame(() => setTimeout(shown)));
    const start = performance.now();
    ACT;
    do await frame(); while (!(DONE));
    return performance.now() - start;
}"""
IDLE = '!document.querySelector("[aria-busy=true]")'


def timed(tab, act, done="true"):
    return tab.page.evaluate(TIMED.replace("ACT", act).replace("DONE", done))


def typing(selector, text):
    return (
        f"const box = document.querySelector({selector!r}); box.value = {text!r};"
        'box.dispatchEvent(new Event("input"))'
    )


def first_page(context, folder):
    """From the command to the first page. Also returns the server's CPU time by then."""
    context.new_page().close()
    start = time.perf_counter()
    app = RunningApp(folder)
    tab = Tab(context, app)
    tab.page.wait_for_selector(".start")
    seconds = time.perf_counter() - start
    cpu = sum(psutil.Process(app.process.pid).cpu_times()[:2])
    tab.page.close()
    app.kill()
    return 1000 * seconds, 1000 * cpu


def moves(tab, example):
    """Carry the first constraint down the ranking and back, one step at a time."""
    tab.example(example)
    tab.click("Ranking", "link")
    tab.page.wait_for_selector(".tableau")
    name, times = tab.page.locator(".chip").first.inner_text(), []
    for key in (["ArrowRight"] * 4 + ["ArrowLeft"] * 4) * 2:
        act = (
            'const old = document.querySelector(".tableau");'
            f"document.querySelector({f'[data-key={name!r}]'!r})"
            f'.dispatchEvent(new KeyboardEvent("keydown", {{key: "{key}"}}))'
        )
        times.append(timed(tab, act, f'document.querySelector(".tableau") !== old || {IDLE}'))
    tab.click("phonolearn", "link")
    return times


def long_list(tab, folder, size):
    rng = random.Random(0)
    syllables = [c + v for c in "ptkbdɡmnslr" for v in "aiueo"]
    words = ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(size)]
    (file := folder / "words.csv").write_text("word\n" + "\n".join(words), "utf-8")
    tab.start("A word list")
    start = time.perf_counter()
    tab.choose(file)
    tab.page.wait_for_selector(".said")
    yield "Choosing the file, to its grid with roles", [1000 * (time.perf_counter() - start)]
    grid = 'document.querySelector(".grid")'
    places = [rng.randrange(26 * size) for _ in range(15)]
    yield "Scrolling anywhere", [timed(tab, f"{grid}.scrollTop = {top}") for top in places]
    yield "A keystroke in a cell", [timed(tab, typing(".cursor", "word")) for _ in range(15)]
    timed(tab, f"{grid}.scrollTop = 0")
    tab.go(2, 1)
    tab.settled()
    bad = '(document.querySelector("[role=cell].bad") !== null)'
    edits = [("ta%", bad), ("ta", f"!{bad}")] * 2
    yield "An edit, to its check", [timed(tab, typing(".cursor", a), b) for a, b in edits]
    tab.click("Grammar", "link")
    tab.page.wait_for_selector("#new-constraint")
    texts = ["*[+voice]a", "*[+nasal]i", "NoCoda", "*[+high][+high] on V", "*#[-son]"]
    yield (
        "A constraint, to its matches",
        [timed(tab, typing("#new-constraint", t), IDLE) for t in texts],
    )
    tab.click("phonolearn", "link")


def row(name, times):
    timing.row(name, f"{median(times):,.0f}", f"{max(times):,.0f}")


def main(folder):
    timing.begin()
    print(f"Load average {psutil.getloadavg()[0]:.1f}")
    timing.header("Delay", "Median, ms", "Longest, ms")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(viewport=SCREEN)
        waits, cpus = zip(*(first_page(context, folder) for _ in range(5)), strict=True)
        row("The command, to the first page", waits)
        row("… the server's CPU time in that", cpus)
        app = RunningApp(folder, "--no-compiling")
        try:
            tab = Tab(context, app)
            for example in ("ranking", "repairs", "feet", "cv"):
                row(f"A changed ranking, in `{example}`", moves(tab, example))
            files = timing.ROOT / "examples/repairs"
            given = ["tableau", files / "inputs.txt", "--grammar", files / "grammar.toml"]
            seconds = timing.command([*timing.PHONOLEARN, *given], 3).seconds
            timing.row("… `repairs` by the command instead", f"{1000 * seconds:,.0f}", "")
            for name, times in long_list(tab, folder, 10_000):
                row(f"10,000 words: {name.lower()}", times)
        finally:
            app.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
