"""Scores the search for processes against answer keys, and on hidden cells of large lexicons.

    python benchmarks/processes.py keys FOLDER [--data FOLDER] [--only NAME ...] [--show]
    python benchmarks/processes.py hidden FILE ... [--show]
    python benchmarks/processes.py read FILE ...

A folder of keys has NAME.key and perhaps NAME.wugs.tsv; the words are in NAME.tsv, there or under
--data. A wug is right if each of its determined forms is predicted from its other forms. Seconds
are the CPU time of the search alone. `read` only prints the analyses.
"""

import argparse
import csv
import random
import re
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from timing import header, row

from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.cascade import Cascade
from phonolearn.errors import InputWarning
from phonolearn.formats.paradigms import check_labels, paradigms_of, read_paradigms
from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import spelling_of, transcribe
from phonolearn.jobs.lexicon.processes.learning import analyse
from phonolearn.jobs.lexicon.processes.morphology import templates
from phonolearn.jobs.lexicon.processes.stems import AffixedCell, stems_under

HIDDEN = 0.15


def load(source, declared=()):
    reader = Reader()
    tables = [read_paradigms(reader, source, {})]
    spelling, _ = spelling_of(reader, tables, {}, [])
    inventory, (column,) = transcribe(reader, spelling, tables, list(declared), check=check_labels)
    data = paradigms_of(reader, column, inventory, [], [], {})
    if column.entries.unplaced:
        sides = templates(data, column.entries.unplaced)
        data = paradigms_of(reader, column, inventory, [], [], sides)
    return data


def timed(data, options):
    start = time.process_time()
    analysis = analyse(data, seed=options.seed, jobs=options.jobs)
    return analysis, time.process_time() - start


def show(analysis):
    data, spell = analysis.paradigms, analysis.inventory.spell
    for process, cost in zip(analysis.processes, analysis.costs, strict=True):
        print(f"    {process}    ({cost:.1f})")
    affixes = [m for m in range(len(data.labels)) if not data.is_stem[m]]
    print(
        "    "
        + ", ".join(f"{data.labels[m]} /{spell(analysis.forms[m], '')}/" for m in affixes[:12])
    )
    if analysis.exceptions:
        words = [spell(data.words[number].form, "") for number in analysis.exceptions]
        print(f"    {len(words)} exceptions: {', '.join(words[:12])}")


def likeliest(cascade, cell, stems):
    """Return the word that most of a stem's weighted forms give."""
    chances = Counter()
    for stem, chance in stems:
        morphs = [stem if morph is None else morph for morph in cell.morphs]
        chances[cascade.derive(morphs, cell.stems).form] += chance
    return chances.most_common(1)[0][0]


def wug_misses(analysis, path):
    """Return, for each wug, its forms that are wrongly predicted."""
    data, inventory = analysis.paradigms, analysis.inventory
    number = {label: m for m, label in enumerate(data.labels)}
    wugs = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for word in csv.DictReader(file, delimiter="\t"):
            parts = [number.get(label) for label in word["morphemes"].split("-")]
            cell = AffixedCell(
                tuple(None if m is None else analysis.forms[m] for m in parts),
                tuple(m is None or bool(data.is_stem[m]) for m in parts),
            )
            form = inventory.number(word["form"].split())
            wugs[word["underlying"]].append((cell, form, word["determined"] == "1"))
    items = [
        (wug, words[i], [other[:2] for other in words[:i] + words[i + 1 :]])
        for wug, words in wugs.items()
        for i in range(len(words))
        if words[i][2] and len(words) > 1
    ]
    cascade, misses = Cascade(analysis.processes, inventory), defaultdict(list)
    stems = stems_under(analysis, [shown for *_, shown in items])
    for (wug, (cell, form, _), _), stem in zip(items, stems, strict=True):
        guess = likeliest(cascade, cell, stem.forms)
        if guess != form:
            misses[wug].append(f"{inventory.spell(guess, '')} for {inventory.spell(form, '')}")
    return [misses[wug] for wug in dict.fromkeys(wug for wug, *_ in items)]


def keys(options):
    (folder,), results = options.paths, []
    header("Problem", "Stems", "Wugs", "Processes", "The key's", "Exceptions", "Nats", "Seconds")
    for path in sorted(folder.glob("*.key")):
        if options.only and not any(name in path.stem for name in options.only):
            continue
        text = re.sub("%.*", "", path.read_text("utf-8"))
        stems = dict(re.findall(r"(?m)^morpheme (stem\S+) = (.*\S)", text))
        wanted = len(set(re.findall(r"(?m)^rule ([^:\[]*[^:\[ ])", text)))
        analysis, seconds = timed(load((options.data or folder) / f"{path.stem}.tsv"), options)
        inventory, forms = (
            analysis.inventory,
            dict(zip(analysis.paradigms.labels, analysis.forms, strict=True)),
        )
        wrong = [
            f"{inventory.spell(forms[label], '')} for {form.replace(' ', '')}"
            for label, form in stems.items()
            if forms[label] != tuple(map(inventory.find, form.split()))
        ]
        wugs = path.with_suffix(".wugs.tsv")
        misses = wug_misses(analysis, wugs) if wugs.exists() else []
        right = mean(not own for own in misses) if misses else None
        sizes = len(analysis.processes), wanted, len(analysis.exceptions)
        results.append((1 - len(wrong) / len(stems), right, *sizes, analysis.length.total, seconds))
        shares = f"{results[-1][0]:.2f}", "" if right is None else f"{right:.2f}"
        row(path.stem, *shares, *sizes, f"{analysis.length.total:.1f}", f"{seconds:.1f}")
        if options.show:
            show(analysis)
            for name, own in (("Stems", wrong), ("Wugs", [one[0] for one in misses if one])):
                if own:
                    print(f"    {name}: {', '.join(own[:8])}")
    stems, wugs, found, wanted, _, nats, seconds = zip(*results, strict=True)
    print(
        f"\nStems {mean(stems):.3f}; wugs {mean([w for w in wugs if w is not None] or [0]):.3f}; "
        f"{sum(found)} processes against {sum(wanted)}; {sum(nats):.0f} nats; "
        f"median {median(seconds):.1f} s, longest {max(seconds):.1f} s."
    )


def split(data):
    """Hide cells at random, but leave each morpheme in some word."""
    cells = {data.gloss(word): word.morphemes for word in data.words}
    order = sorted(cells)
    random.Random(0).shuffle(order)
    uses, answers = Counter(m for cell in cells.values() for m in cell), {}
    for cell in map(cells.get, order):
        if len(answers) < HIDDEN * len(cells) and all(uses[m] > 1 for m in cell):
            answers[cell] = []
            uses.subtract(cell)
    for word in data.words:
        answers.get(word.morphemes, []).append(word.form)
    shown = tuple(word for word in data.words if word.morphemes not in answers)
    return Paradigms(data.inventory, data.labels, data.is_stem, shown), answers


def usual(analysis):
    """Return the processes but for the optional ones that most tokens do not undergo."""
    data, votes = analysis.paradigms, Counter()
    if any(process.optional for process in analysis.processes):
        cascade = Cascade(analysis.processes, analysis.inventory)
        for word, share in zip(data.words, data.observed, strict=True):
            morphs = [analysis.forms[m] for m in word.morphemes]
            variants = cascade.variants(morphs, data.is_stem[list(word.morphemes)].tolist())
            for one in [one for one in variants if one.form == word.form][:1]:
                for number, step in enumerate(one.steps):
                    votes[number] += share * (len(step.sites) - len(step.declined))
    return [process for number, process in enumerate(analysis.processes) if votes[number] >= 0]


def hidden(options):
    header("File", "Words", "Hidden forms predicted", "Processes", "Exceptions", "Seconds")
    for path in options.paths:
        shown, answers = split(load(path))
        analysis, seconds = timed(shown, options)
        cascade, right = Cascade(usual(analysis), analysis.inventory), 0

        def levelled(form, spell=analysis.inventory.spell):
            """In the English suffixes, [ɪ] and [ə] count as one."""
            return re.sub(" ɪ ([dz])$", r" ə \1", spell(form))

        for morphemes, forms in answers.items():
            stem = next((m for m in morphemes if m in analysis.open_forms), None)
            morphs = tuple(None if m == stem else analysis.forms[m] for m in morphemes)
            cell = AffixedCell(morphs, tuple(shown.is_stem[list(morphemes)].tolist()))
            guess = likeliest(cascade, cell, analysis.open_forms.get(stem, [((), 1)]))
            right += levelled(guess) in map(levelled, forms)
        sizes = len(analysis.processes), len(analysis.exceptions)
        row(
            path.stem,
            f"{len(shown.words):,}",
            f"{right / len(answers):.3f}",
            *sizes,
            f"{seconds:.1f}",
        )
        if options.show:
            show(analysis)


def read(options):
    for path in options.paths:
        analysis, seconds = timed(load(path), options)
        print(f"{path.name}: {analysis.length.total:.1f} nats, {seconds:.1f} s")
        show(analysis)
        stems = [form for m, form in enumerate(analysis.forms) if analysis.paradigms.is_stem[m]]
        print("    " + " ".join(analysis.inventory.spell(form, "") for form in stems[:30]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", InputWarning)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["keys", "hidden", "read"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", nargs="+", help="parts of the names of the problems to run")
    parser.add_argument("--show", action="store_true", help="print the cascades and the misses")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    # The first call compiles, or loads what was compiled.
    analyse(load([["form", "morphemes"], ["at", "a"], ["ada", "a-B"], ["op", "o"], ["oba", "o-B"]]))
    globals()[arguments.part](arguments)
