"""MaxLex on the Klamath grammar by the paper's method: list the candidates, optimise in SciPy.

    python benchmarks/listing_maxlex.py PARADIGMS [SLSQP|L-BFGS-B]

It shares no code with phonolearn, so the tests use it as an independent answer too. It is given
every advantage that the method allows: vectorised sums, exact gradients, and one descent only.
As in the paper, the underlying forms are listed for it: each allomorph, and /e/ and /ɪ/ for i ~ ∅.
"""

import json
import re
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import LinearConstraint, minimize

MARKEDNESS = np.array([0, 0, 0, 0, 1, 0, 0, 0, 1, 1], bool)
MEAN, VARIANCE = np.where(MARKEDNESS, 100.0, 0.0), np.where(MARKEDNESS, 200.0, 1250.0)
HIGH, IDENT_HIGH, MAX, MID, ATR, DEP, LAX, PHONOTAC = "iɪ", 0, 2, 4, 5, 7, 8, 9


def split(morph):
    return tuple(re.findall("t͡s|.[ːʰʼˀ\u0325]*", morph))


def is_vowel(segment):
    return segment[0] in "aeiuɪ"


def fates(segment, first):
    """Return what a segment may become, each with the constraints that this violates."""
    if not is_vowel(segment):
        return [((segment,), [])]
    quality, length = segment[0], segment[1:]
    found = [((), [MAX, MAX + 1][: 1 + first])]
    for result in "ieɪ" if quality in "ieɪ" else quality:
        marks = [MID] * (result == "e") + [LAX] * (result == "ɪ")
        if (quality in HIGH) != (result in HIGH):
            marks += [IDENT_HIGH, IDENT_HIGH + 1][: 1 + first]
        if (quality == "ɪ") != (result == "ɪ"):
            marks += [ATR, ATR + 1][: 1 + first]
        found.append(((result + length,), marks))
    return found


def candidates(stem, suffix):
    word = stem + suffix
    first = next(i for i, segment in enumerate(word) if is_vowel(segment))
    for choice in product(*(fates(segment, i == first) for i, segment in enumerate(word))):
        left = tuple(segment for result, _ in choice[: len(stem)] for segment in result)
        right = tuple(segment for result, _ in choice[len(stem) :] for segment in result)
        marks = [mark for _, some in choice for mark in some]
        outputs = [(left + right, marks)]
        if left and right and not is_vowel(left[-1]) and not is_vowel(right[0]):
            outputs.append(((*left, "a", *right), [*marks, DEP]))
        for output, violated in outputs:
            row = [0] * len(MEAN)
            for mark in violated:
                row[mark] += 1
            if output[-2:] == ("t", "kʰ") and len(output) > 2:
                row[PHONOTAC] = int(not is_vowel(output[-3]) and output[-3] != "n")
            yield output, row


class Tableaux:
    """A tableau for each (stem, suffix, observed output)."""

    def __init__(self, triples):
        rows, winners, sizes = [], [], []
        for stem, suffix, observed in triples:
            listed = list(candidates(stem, suffix))
            rows += [row for _, row in listed]
            winners += [output == observed for output, _ in listed]
            sizes.append(len(listed))
        self.violations, self.winner = np.array(rows, float), np.array(winners)
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.owner = np.repeat(np.arange(len(sizes)), sizes)

    def chances(self, weights):
        """Return each candidate's probability, and each tableau's for its observed output."""
        harmony = -self.violations @ weights
        terms = np.exp(harmony - np.maximum.reduceat(harmony, self.starts)[self.owner])
        terms /= np.add.reduceat(terms, self.starts)[self.owner]
        return terms, np.add.reduceat(terms * self.winner, self.starts)


def optimise(tableaux, word, form, stem_of_form, weights, method):
    """Fit the weights, and the probabilities of the forms of each stem that has several.

    SLSQP takes the probabilities as they are, constrained to sum to 1, as in the paper. L-BFGS-B
    has no such constraints, so it takes their logs.
    """
    size, forms_of_stem = len(MEAN), np.bincount(stem_of_form)[stem_of_form]
    free, direct = forms_of_stem > 1, method == "SLSQP"

    def shares_of(x):
        odds = np.ones(len(stem_of_form))
        odds[free] = x[size:] if direct else np.exp(x[size:])
        return odds if direct else odds / np.bincount(stem_of_form, odds)[stem_of_form]

    def objective(x):
        weights, shares = x[:size], shares_of(x)
        each, observed = tableaux.chances(weights)
        total = np.bincount(word, shares[form] * observed) + 1e-100
        pull = shares[form] / total[word]
        slope = pull[tableaux.owner] * each * (tableaux.winner - observed[tableaux.owner])
        gradient = slope @ tableaux.violations + (weights - MEAN) / VARIANCE
        by_share = -np.bincount(form, observed / total[word])
        if not direct:
            by_share = shares * (
                by_share - np.bincount(stem_of_form, shares * by_share)[stem_of_form]
            )
        value = ((weights - MEAN) ** 2 / (2 * VARIANCE)).sum() - np.log(total).sum()
        return value, np.concatenate((gradient, by_share[free]))

    start = np.concatenate((weights, 1 / forms_of_stem[free] * direct))
    bounds = [(0, None)] * size + [(0, 1) if direct else (-50, 50)] * free.sum()
    stems = stem_of_form[free]
    sums = np.pad(np.unique(stems)[:, None] == stems, [(0, 0), (size, 0)]) if direct else []
    result = minimize(
        objective,
        start,
        jac=True,
        method=method,
        bounds=bounds,
        constraints=[LinearConstraint(sums, 1, 1)] if len(sums) else (),
        options={"maxiter": 5000, "ftol": 1e-12},
    )
    return result.x[:size], result.fun, shares_of(result.x)


def learn(rows, method="L-BFGS-B"):
    words = [(*map(split, form.split("-")), gloss.split("-")[0]) for form, gloss in rows]
    faithful = Tableaux((stem, suffix, stem + suffix) for stem, suffix, _ in words)
    each = np.arange(len(words))
    first, first_objective, _ = optimise(faithful, each, each, each, np.full(10, 50.0), method)

    allomorphs = defaultdict(set)
    for stem, _, label in words:
        allomorphs[label].add(stem)
    forms, numbers = [], defaultdict(list)
    for index, (label, stems) in enumerate(allomorphs.items()):
        short = min(stems, key=len)
        abstract = [(*short, vowel) for vowel in "eɪ"] if (*short, "i") in stems else []
        for stem in [*sorted(stems), *abstract]:
            numbers[label].append(len(forms))
            forms.append((index, stem))
    ways = [(i, form) for i, (_, _, label) in enumerate(words) for form in numbers[label]]
    tableaux = Tableaux((forms[f][1], words[i][1], words[i][0] + words[i][1]) for i, f in ways)
    stem_of_form = np.array([index for index, _ in forms])
    weights, objective, shares = optimise(tableaux, *np.array(ways).T, stem_of_form, first, method)
    return {
        "phonotactic_weights": first.tolist(),
        "phonotactic_objective": first_objective,
        "weights": weights.tolist(),
        "objective": objective,
        "candidates": len(tableaux.owner),
        "lexicon": {
            label: " ".join(forms[max(own, key=shares.__getitem__)][1])
            for label, own in numbers.items()
        },
    }


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()[1:]
    print(json.dumps(learn([line.split("\t") for line in lines], *sys.argv[2:])))
