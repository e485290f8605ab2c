"""Times every feature, through the command and the API, on a small and a large input.

    python benchmarks/features.py [WORD ...]     only the rows that have one of these words

The inputs are generated here, with a seed that no default was chosen on.
"""

import random
import sys
import tempfile
import warnings
from pathlib import Path

from evolve import voicing_agreement
from lexicons import klamath_like, write_paradigms
from tableaux import write_random
from timing import PHONOLEARN, ROOT, begin, call, command, header, row

import phonolearn

SEED = 41
GRAMMAR = ROOT / "examples/klamath/grammar.toml"
OUTPUTS = {"report": "report", "tables": "save_tables", "plot": "plot", "save": "save"}


def lines(path, rows):
    path.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return path


def word_list(size):
    """Words with harmony, a few clusters, and voiceless final obstruents."""
    rng, words = random.Random(SEED), set()
    onsets = [*"ptkbdɡfvszʃxmnlrj", "pr", "tr", "kl", "bl", "st"]
    while len(words) < size:
        vowels = rng.choice(["ieø", "uoa"])
        syllables = (rng.choice(onsets) + rng.choice(vowels) for _ in range(rng.randint(1, 4)))
        words.add("".join(syllables) + rng.choice(["", "", *"ptksnl"]))
    return sorted(words)


def cases(folder, scale):
    """Yield each row's name, its size, the command, its files and its options."""
    rows = klamath_like(10 * scale, seed=SEED)[0]
    verbs, size = write_paradigms(folder / "verbs.tsv", rows), f"{len(rows):,} words"
    bare = write_paradigms(folder / "bare.tsv", [(f.replace("-", ""), m) for f, m in rows])
    model, written = folder / "model.json", {"grammar": GRAMMAR}
    yield "lexicon, grammar given", size, "lexicon", [verbs], written | {"save": model}
    yield "… with a report", size, "lexicon", [verbs], written | {"report": folder / "r.html"}
    yield "… with a workbook", size, "lexicon", [verbs], written | {"tables": folder / "t.xlsx"}
    yield "… with a Word file", size, "lexicon", [verbs], written | {"tables": folder / "t.docx"}
    yield "predict, inflecting", size, "predict", [model, verbs], {}
    yield "lexicon, bare table", size, "lexicon", [bare], {}

    words, size = lines(folder / "words.txt", word_list(100 * scale)), f"{100 * scale:,} words"
    yield "phonotactics", size, "phonotactics", [words], {"save": model}
    yield "predict, scoring", size, "predict", [model, words], {}
    yield "sample", f"{20 * scale:,} words", "sample", [model], {"count": 20 * scale}
    yield "inspect", size, "inspect", [], {"data": words}

    sides = voicing_agreement(20 * scale, 3, SEED)
    lists = [lines(folder / f"{i}.txt", map("".join, side)) for i, side in enumerate(sides)]
    yield "evolve", f"{20 * scale:,} words", "evolve", lists, {}

    tableaux, size = write_random(folder / "t.txt", 20 * scale, seed=SEED), f"{20 * scale:,} inputs"
    yield "fit", size, "fit", [tableaux], {}
    yield "… with a report", size, "fit", [tableaux], {"report": folder / "r.html"}
    yield "… with LaTeX", size, "fit", [tableaux], {"tables": folder / "t.tex"}
    yield "… with CSV", size, "fit", [tableaux], {"tables": folder / "t.csv"}
    yield "… with a plot", size, "fit", [tableaux], {"plot": folder / "p.pdf"}
    yield "simulate", size, "simulate", [tableaux], {}
    yield "convert", size, "convert", [tableaux, folder / "t.OTGrammar"], {}

    plan = ['command = "fit"', f"seeds = {2 * scale}", "[settings]"]
    plan += [f'tableaux = "{(ROOT / "examples/tableaux/codas.txt").as_posix()}"']
    yield "sweep", f"{2 * scale:,} fits", "sweep", [lines(folder / "s.toml", plan)], {}


def timed(name, files, options):
    def fresh():
        return options | (
            {"keep": tempfile.mkdtemp(dir=files[0].parent)} if name == "sweep" else {}
        )

    def through_api():
        own = fresh()
        result = getattr(phonolearn, name)(*files, **{k: own[k] for k in own.keys() - OUTPUTS})
        for key in own.keys() & OUTPUTS:
            getattr(result, OUTPUTS[key])(own[key])
        return str(result)

    flags = [part for key, value in fresh().items() for part in (f"--{key}", value)]
    run = command([*PHONOLEARN, name, *files, *flags], 1)
    return f"{run.seconds:.1f}", f"{call(through_api, 1)[0]:.2f}", f"{run.megabytes:.0f}"


if __name__ == "__main__":
    begin()
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    header("Feature", "Small", "Command", "API", "Large", "Command", "API", "MB")
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        for small, large in zip(cases(Path(one), 3), cases(Path(other), 500), strict=True):
            if not sys.argv[1:] or any(word in small[0] for word in sys.argv[1:]):
                timed(*small[2:])  # This compiles and imports whatever is needed.
                row(small[0], small[1], *timed(*small[2:])[:2], large[1], *timed(*large[2:]))
