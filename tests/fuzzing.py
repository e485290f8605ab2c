"""Feeds damaged files to each parser, which must read them or raise InputError, and quickly.

python tests/fuzzing.py SECONDS [PARSER ...]
"""

import faulthandler
import random
import sys
import tempfile
import time
import traceback
import warnings
from functools import cache
from pathlib import Path

from conftest import EXAMPLES, GRAMMAR, VERBS

import phonolearn
from phonolearn.formats.charts import read_chart
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.items import read_items, read_pairs
from phonolearn.formats.models import read_model
from phonolearn.formats.paradigms import check_labels, paradigms_of, read_paradigms
from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import spelling_of, transcribe
from phonolearn.jobs.phonotactics.projections import read_projections
from phonolearn.jobs.sweep.plans import read_sweep
from phonolearn.notation.parser import parse_constraint
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

SLOW = 5
PIECES = [
    *"\t\n\r ,;|\"'-+=.#*[](){}^/_~:!?<>\\0129aVCɡʃːˈσα∅˥\u0301\u0361\ufeff\x00",
    *("...", "1e999", "nan", "-1", "1,5", "9" * 30, "\n\n", " on ", "[[", "true", "null", "[]"),
    *("form", "morphemes", "count", "gloss", "input", "hidden", "\\->", "a" * 3000),
]
INVENTORY = build_inventory(Spelling(), [*"ptkbdsmnlaeiouɪ", "eː"])
CODAS = EXAMPLES / "tableaux/codas.txt"


def text_of(*paths):
    return [path.read_text("utf-8")[:2500] for path in paths]


def notation(file):
    text = file.read_text("utf-8", "replace")
    tree = parse_constraint(text, INVENTORY)
    assert parse_constraint(str(tree), INVENTORY) == tree


def grammar(file):
    written = read_grammar(Reader(), file)
    written.build(INVENTORY.extended(written.symbols(INVENTORY.spelling)))


def paradigms(file):
    for reader in (Reader(skip_bad_rows=True), Reader()):
        entries = read_paradigms(reader, file, {})
        spelling, _ = spelling_of(reader, [entries], {})
        inventory, [forms] = transcribe(reader, spelling, [entries], check=check_labels)
        paradigms_of(reader, forms, inventory, [], [], {})


def words(file):
    for read in (lambda: phonolearn.inspect(data=file), lambda: read_pairs(Reader(), file)):
        try:
            read()
        except phonolearn.InputError:
            continue
    read_items(Reader(), file, {}, {"PL"})


def chart(file):
    rows = read_chart(Reader(), file)
    build_inventory(Spelling(rows), [*rows, "a"])


@cache
def codas():
    return phonolearn.read_tableaux(CODAS)


def written(folder):
    """Return samples that the program itself writes: Praat files, and models."""
    grammar_file, data = phonolearn.convert(CODAS, folder / "c.OTGrammar")
    phonolearn.lexicon(VERBS, grammar=GRAMMAR).save(folder / "1.json")
    phonolearn.fit(CODAS).save(folder / "2.json")
    phonolearn.phonotactics(["ta", "at"], grammar=["*#V"]).save(folder / "3.json")
    models = [(folder / f"{i}.json").read_text("utf-8") for i in (1, 2, 3)]
    return text_of(grammar_file), text_of(data), models


def parsers(folder):
    grammars, distributions, models = written(folder)
    constraints = ["*[+nasal,αPlace][C,-αPlace]", "*#ˈ(.V{p,t})...σ#", "Reward [V,^a]+ on V"]
    constraints += ["Ident[voice]([-son])/onset/_V", "Max(V)/σ1"]
    hidden = "input\toutput\thidden\tprobability\tA\tB\n"
    hidden += "x\ty\ty1\t1\t1\t0\n\t\ty2\t\t0\t1\n\tz\tz\t0\t1\t1\n"
    unimorph = "lomi\tlomit\tV;PST\nlomi\tlomin\tV;1;SG\nsaku\tsakut\tV;PST\n"
    lists = ["ta 3\nˈpa.tʃi\t1,5\n", "form,rating,group\nt a,2.5,x\nma˥,NA,y\n", "ta\tda\npa\tba\n"]
    return {
        "notation": (notation, constraints),
        "grammar": (grammar, text_of(*EXAMPLES.glob("*/grammar.toml"))),
        "paradigms": (paradigms, [*text_of(VERBS, EXAMPLES / "problem-set/nouns.csv"), unimorph]),
        "words": (words, lists),
        "chart": (
            chart,
            ["\tsyll\tvoice\np\t-\t-\nb\t-\t+\na\t+\t0\n", "f,p,a\nsyll,-,+\nvoice,−,1\n"],
        ),
        "tableaux": (phonolearn.read_tableaux, [*text_of(CODAS), hidden]),
        "praat": (
            lambda file: phonolearn.read_tableaux(file, pairs=folder / "c.PairDistribution"),
            grammars,
        ),
        "pairs": (
            lambda file: phonolearn.read_tableaux(folder / "c.OTGrammar", pairs=file),
            distributions,
        ),
        "priors": (
            lambda file: phonolearn.fit(codas(), priors=file, spread="sd"),
            ["".join(f"{name}\t0\t10\n" for name in codas().constraints)],
        ),
        "model": (lambda file: read_model(Reader(), file), models),
        "projections": (
            lambda file: read_projections(Reader(), file, INVENTORY),
            [
                "default\tany\tall\t3\nv\t+syllabic,-low\twb,high\t2\t3\n"
                "V\t+syllabic: high, low\t3\n"
            ],
        ),
        "sweep": (
            lambda file: read_sweep(Reader(), file),
            text_of(EXAMPLES / "simplicity/sweep.toml"),
        ),
    }


def damaged(text, rng):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, other = (rng.randint(0, len(text)) for _ in range(2))
        end = at + rng.choice([0, 0, 1, 1, 3, 20, len(text)])
        piece = rng.choice(["", rng.choice(PIECES), text[other : other + rng.randint(1, 40)]])
        text = text[:at] + piece * rng.choice([1, 1, 1, 2, 60]) + text[end:]
    data = text.encode(rng.choice(["utf-8"] * 12 + ["utf-16", "cp1252"]), "replace")
    return data[:-1] if rng.random() < 0.02 else data


def faults(parse, samples, folder, seeds):
    """Yield the traceback and the file for each fault."""
    for seed in seeds:
        rng, file = random.Random(seed), folder / "input.txt"
        file.write_bytes(data := damaged(rng.choice(samples), rng))
        start = time.process_time()
        faulthandler.dump_traceback_later(20 * SLOW, exit=True, file=sys.__stderr__)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", phonolearn.InputWarning)
            try:
                parse(file)
            except phonolearn.InputError:
                pass
            except Exception:
                yield traceback.format_exc(-2), data
        faulthandler.cancel_dump_traceback_later()
        if time.process_time() - start > SLOW:
            yield "too slow", data


def until(seconds):
    """Yield seeds for so much processor time."""
    end, seed = time.process_time() + seconds, 0
    while time.process_time() < end:
        yield (seed := seed + 1)
    print(f"  {seed:,} files", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, (parse, samples) in parsers(Path(scratch)).items():
            if name in sys.argv[2:] or not sys.argv[2:]:
                print(name, flush=True)
                seen = set()
                for trace, data in faults(parse, samples, Path(scratch), until(float(sys.argv[1]))):
                    if (place := trace.rstrip().rpartition("\n")[0]) not in seen:
                        print(trace, data[:600], flush=True)
                        seen.add(place)
