"""Slow, obvious versions of matching and of GEN, to check the real ones against.

They share with the product only the meaning of a class (`members`) and the table of allowed edits.
"""

from collections import defaultdict
from functools import cache
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Ragged
from phonolearn.engine.gen import build_gen
from phonolearn.notation import classes
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.tree import Mark, Markedness, Segment, parts_of

members = cache(classes.members)


def make_inputs(words):
    """Each word is a list of (segments, is a stem)."""
    return Inputs(
        Ragged.of([[segment for morph, _ in word for segment in morph] for word in words]),
        np.array([i == 0 for word in words for morph, _ in word for i in range(len(morph))], bool),
        np.array([stem for word in words for morph, stem in word for _ in morph], bool),
    )


def syllable_starts(word, inventory):
    """Onsets are one consonant, or an obstruent and an approximant."""
    vowel, approximant = inventory.plus("syllabic"), inventory.plus("approximant")
    nuclei = [i for i, segment in enumerate(word) if vowel[segment]]
    starts = {0, len(word)}
    for nucleus in nuclei[1:]:
        start = nucleus
        if not vowel[word[start - 1]]:
            start -= 1
            if approximant[word[start]] and not inventory.plus("sonorant")[word[start - 1]]:
                start -= 1
        starts.add(start)
    return starts


def count_matches(constraint, word, inventory, morpheme_starts=()):
    """Try every way of placing the items, and count the distinct placements of the last part."""
    edges = {
        Mark.SYLLABLE: syllable_starts(word, inventory),
        Mark.MORPHEME: {0, len(word), *morpheme_starts},
    }
    on_tier = members(constraint.tier or Segment(), inventory)
    kept = [i for i, segment in enumerate(word) if on_tier[segment]]
    word = [word[i] for i in kept]
    edges = {mark: {sum(i < at for i in kept) for at in where} for mark, where in edges.items()}
    syllables = sorted(edges[Mark.SYLLABLE])

    def place(items, at, placed, last):
        if not items:
            if _variables_agree(placed, word, inventory):
                yield last
            return
        item, *rest = items
        if item is Mark.WORD:
            if at == (0 if rest else len(word)):
                yield from place(rest, at, placed, last)
        elif item is Mark.SKIP:
            for later in range(at, len(word) + 1):
                yield from place(rest, later, placed, ())
        elif isinstance(item, Mark):
            if at in edges[item]:
                yield from place(rest, at, placed, last)
        elif isinstance(item, Segment):
            if at < len(word) and members(item, inventory)[word[at]]:
                yield from place(rest, at + 1, [*placed, (item, at)], (*last, at))
        elif at in syllables[:-1]:
            end = syllables[syllables.index(at) + 1]
            stressed = inventory.plus("stress")[word[at:end]].any()
            for run in _runs(item, at, end) if stressed or not item.head else ():
                if all(members(segment, inventory)[word[i]] for segment, i in run):
                    yield from place(rest, end, placed + run, (*last, at, *(i for _, i in run)))

    ways = {way for at in range(len(word) + 1) for way in place(constraint.items, at, [], ())}
    return -len(ways) if constraint.rewards else len(ways)


def _runs(syllable, start, end):
    size = len(syllable.segments)
    for first in range(start, end - size + 1) if size else [start]:
        if (first == start or not syllable.left) and (first + size == end or not syllable.right):
            yield list(zip(syllable.segments, range(first, first + size), strict=True))


def _variables_agree(placed, word, inventory):
    seen = [
        (term, inventory.columns(term.name), word[at])
        for segment, at in placed
        for term in segment.variables
    ]
    for (one, node, this), (two, other_node, that) in product(seen, seen):
        if one.value == one.variable == two.variable:
            same = (inventory.values[this, node] == inventory.values[that, node]).all()
            if node != other_node or same != (two.value == two.variable):
                return False
    return True


def derivations(grammar, inventory, word):
    """Return {output: [violations of each derivation]}, by listing every one."""
    gen = build_gen(grammar.gen, grammar.faithfulness, inventory)
    segments = [segment for morph, _ in word for segment in morph]
    stem = [is_stem for morph, is_stem in word for _ in morph]
    boundaries = {0, *np.cumsum([len(morph) for morph, _ in word]).tolist()}
    nothing = len(inventory)

    insertable = np.flatnonzero(gen.edits[nothing]).tolist()
    strings = [s for n in range(gen.max_insertions + 1) for s in product(insertable, repeat=n)]
    anywhere = any(not rule.at_morpheme_edge for rule in gen.insertions)
    choices = [strings]
    for i, segment in enumerate(segments, 1):
        results = np.flatnonzero(gen.edits[segment]).tolist()
        choices.append([() if result == nothing else (result,) for result in results])
        choices.append(strings if anywhere or i in boundaries else [()])

    found = defaultdict(list)
    for parts in product(*choices):
        output = [segment for part in parts for segment in part]
        starts = np.cumsum([0, *map(len, parts)]).tolist()
        inserted = [
            (gap, starts[2 * gap] + i)
            for gap, part in enumerate(parts[::2])
            for i in range(len(part))
        ]
        if all(
            any(
                _licenses(rule, output, at, gap in boundaries, inventory) for rule in gen.insertions
            )
            for gap, at in inserted
        ):
            edges = {starts[2 * gap + side] for gap in boundaries for side in (0, 1)}
            found[tuple(output)].append(
                [
                    count_matches(constraint, output, inventory, edges)
                    if isinstance(constraint, Markedness)
                    else _count_unfaithful(constraint, segments, stem, boundaries, parts, inventory)
                    for constraint in grammar.constraints.values()
                ]
            )
    return found


def _licenses(rule, output, at, at_boundary, inventory):
    def fits(side, i):
        inside = 0 <= i < len(output)
        if isinstance(side, Segment):
            return inside and members(side, inventory)[output[i]]
        return side is None or not inside

    return (
        (at_boundary or not rule.at_morpheme_edge)
        and fits(rule.segment, at)
        and fits(rule.before, at - 1)
        and fits(rule.after, at + 1)
    )


def _count_unfaithful(constraint, segments, stem, boundaries, parts, inventory):
    starts = sorted(syllable_starts(segments, inventory))
    vowel = inventory.plus("syllabic")
    target = members(constraint.target or Segment(), inventory)

    def in_position(i, name):
        start = max(start for start in starts if start <= i)
        after_vowel = any(vowel[segment] for segment in segments[start:i])
        return {
            "σ1": start == 0,
            "σfinal": start == starts[-2],
            "onset": not vowel[segments[i]] and not after_vowel,
            "coda": not vowel[segments[i]] and after_vowel,
            "stem": stem[i],
            "affix": not stem[i],
            "long": inventory.plus("long")[segments[i]],
        }[name]

    def side_fits(items, at, step):
        word_edge = [len(segments) if step > 0 else 0]
        edges = {Mark.WORD: word_edge, Mark.MORPHEME: boundaries, Mark.SYLLABLE: starts}
        for item in items:
            i = at if step > 0 else at - 1
            if isinstance(item, Segment):
                if not (0 <= i < len(segments) and members(item, inventory)[segments[i]]):
                    return False
                at += step
            elif at not in edges[item]:
                return False
        return True

    def holds(neighbours, left, right):
        context = constraint.context
        return all(in_position(i, name) for name in constraint.positions for i in neighbours) and (
            not context
            or (side_fits(context.before[::-1], left, -1) and side_fits(context.after, right, 1))
        )

    def value(segment, feature):
        return inventory.values[segment, inventory.columns(feature.name)].tolist()

    def has(segment, feature):
        return members(Segment((feature,)), inventory)[segment]

    count = 0
    for i, (segment, part) in enumerate(zip(segments, parts[1::2], strict=True)):
        changed = [
            f for f in constraint.features if not part or value(segment, f) != value(*part, f)
        ]
        if constraint.kind == "Ident":
            violated = part and any(not f.value or has(segment, f) for f in changed)
            violated = violated or (part and not constraint.features and part != (segment,))
        elif constraint.kind == "Max":
            violated = any(has(segment, f) for f in changed) or not (part or constraint.features)
        else:
            violated = part and any(has(*part, f) for f in changed)
        owner = part[0] if constraint.kind == "Dep" and part else segment
        count += bool(violated and target[owner] and holds([i], i, i + 1))
    for gap, part in enumerate(parts[::2] if constraint.kind == "Dep" else ()):
        if holds([i for i in (gap - 1, gap) if 0 <= i < len(segments)], gap, gap):
            for segment in part:
                named = not constraint.features or any(has(segment, f) for f in constraint.features)
                count += bool(named and target[segment])
    return count


class Metre(NamedTuple):
    """A word's syllables, each as its weight and level of stress; and its feet, as syllables."""

    heavy: list[bool]
    stress: list[int]
    """1 is main stress, and 2 secondary."""
    feet: list[tuple[int, ...]]


def footings(stress):
    """List every way to put each stressed syllable, and perhaps a neighbour, in a foot."""
    heads = [i for i, level in enumerate(stress) if level]
    for feet in product(*([(i,), (i, i + 1), (i - 1, i)] for i in heads)):
        used = [i for foot in feet for i in foot]
        if len(set(used)) == len(used) and all(0 <= i < len(stress) for i in used):
            yield list(feet)


def stress_patterns(size):
    return [list(levels) for levels in product(range(3), repeat=size) if levels.count(1) == 1]


def metrical_marks(metre):
    """Count named constraints straight from their definitions in words."""
    heavy, stress, feet = metre
    size, every = len(stress), range(len(stress))
    footed, stressed = {i for foot in feet for i in foot}, [i for i in every if stress[i]]
    mains = [i for i in every if stress[i] == 1]
    heads = [foot for foot in feet if set(foot) & set(mains)]
    grid = "".join("x" if level else "o" for level in stress)

    def runs(piece):
        return sum(grid.startswith(piece, i) for i in every)

    return {
        "WSP": sum(heavy[i] and not stress[i] for i in every),
        "FootNonFinal": sum(stress[foot[-1]] > 0 for foot in feet),
        "Iambic": sum(stress[foot[-1]] == 0 for foot in feet),
        "Parse": size - len(footed),
        "FtBin": sum(len(foot) == 1 and not heavy[foot[0]] for foot in feet),
        "WordFootLeft": size > 0 and 0 not in footed,
        "WordFootRight": size > 0 and size - 1 not in footed,
        "MainLeft": sum(foot[0] for foot in heads),
        "MainRight": sum(size - 1 - foot[-1] for foot in heads),
        "AllFeetLeft": sum(foot[0] for foot in feet),
        "AllFeetRight": sum(size - 1 - foot[-1] for foot in feet),
        "NonFinal": size - 1 in footed,
        "FootNonInitial": sum(stress[foot[0]] > 0 for foot in feet),
        "*FootFoot": sum(left[-1] + 1 == right[0] for left, right in pairwise(feet)),
        "HaveFoot": not feet,
        "Trochee": sum(stress[foot[0]] == 0 for foot in feet),
        "*Ft(σ ˈσ<light>)": sum(len(f) == 2 and stress[f[1]] > 0 and not heavy[f[1]] for f in feet),
        "*Ft<secondary> σ<heavy>": sum(
            foot not in heads and foot[-1] + 1 < size and heavy[foot[-1] + 1] for foot in feet
        ),
        "AlignX1L": sum(stressed),
        "AlignX1R": sum(size - 1 - i for i in stressed),
        "AlignEdges": grid.startswith("o") + grid.endswith("o"),
        "AlignX2L": sum(stress[:i].count(2) for i in mains),
        "AlignX2R": sum(stress[i:].count(2) for i in mains),
        "NonFinality": grid.endswith("x"),
        "*Clash": runs("xx"),
        "*Lapse": runs("oo"),
        "*ExtLapse": runs("ooo"),
        "*LapseLeft": grid.startswith("oo"),
        "*LapseRight": grid.endswith("oo"),
        "*ExtLapseRight": grid.endswith("ooo"),
        "MainLastThree": size > 2 and 1 not in stress[-3:],
        "MainFirstTwo": size > 1 and 1 not in stress[:2],
        "*StressedLight": sum(not heavy[i] for i in stressed),
        "*HeavyBeforeMain": sum(sum(heavy[:i]) for i in mains),
        "*HeavyAfterMain": sum(sum(heavy[i + 1 :]) for i in mains),
        "AlignLightMainRight": sum(size - 1 - i for i in mains if not heavy[i]),
        "*ClashLH": sum(grid[i : i + 2] == "xx" and heavy[i + 1] > heavy[i] for i in every),
    }


def metrical_derivations(plain, names, inventory, word, *, feet, heavy_codas):
    """As `derivations` under the `plain` grammar, with every stressing and footing of each output.

    The marks of the metrical constraints with these `names` come last.
    """
    vowel, long = inventory.plus("syllabic"), inventory.plus("long")
    found = defaultdict(list)
    for output, rows in derivations(plain, inventory, word).items():
        nuclei = [i for i, segment in enumerate(output) if vowel[segment]]
        ends = sorted(syllable_starts(output, inventory))[1:]
        heavy = [
            bool(long[output[i]] or (heavy_codas and i + 1 < end))
            for i, end in zip(nuclei, ends, strict=False)
        ]
        # A word with no vowel is one light syllable that cannot be stressed.
        for stress in stress_patterns(len(nuclei)) or [[0] * len(ends)]:
            form = list(output)
            for at, level in zip(nuclei, stress, strict=False):
                form[at] = inventory.find(["", "ˈ", "ˌ"][level] + inventory.symbols[output[at]])
            for footing in footings(stress) if feet else [[]]:
                marks = metrical_marks(Metre(heavy or [False] * len(ends), stress, footing))
                found[tuple(form)] += [[*row, *(marks[name] for name in names)] for row in rows]
    return found


def correspondences(grammar, inventory, word):
    """As `derivations`, with metathesis and coalescence, counting from who corresponds to whom.

    An output segment is listed with the input places that it stands for. Insertion is free.
    """
    gen, values = build_gen(grammar.gen, grammar.faithfulness, inventory), inventory.values.tolist()
    segments = [segment for morph, _ in word for segment in morph]
    owner = [i for i, (morph, _) in enumerate(word) for _ in morph]
    size, nothing = len(segments), len(inventory)

    def fits(rule, i):
        first, second = members(rule.first, inventory), members(rule.second, inventory)
        return i + 1 < size and first[segments[i]] and second[segments[i + 1]]

    def changed(i):
        return [(result, (i,)) for result in np.flatnonzero(gen.edits[segments[i], :-1]).tolist()]

    def fused(i):
        sources = list(zip(values[segments[i]], values[segments[i + 1]], strict=True))
        for rule, result in product(grammar.gen.coalesce, range(nothing)):
            is_blend = all(v in own for v, own in zip(values[result], sources, strict=True))
            if fits(rule, i) and (
                members(rule.result, inventory)[result] if rule.result else is_blend
            ):
                yield result

    def from_place(i):
        """Yield outputs, in which None marks a morpheme edge."""
        edge = [None] if i in (0, size) or owner[i - 1] != owner[i] else []
        inner = [None] if i + 1 < size and owner[i] != owner[i + 1] else []
        gaps = [edge] + [[*edge, (s, ()), *edge] for s in np.flatnonzero(gen.edits[-1]).tolist()]
        if i == size:
            yield from gaps
            return
        steps = [([one], 1) for one in changed(i)]
        if gen.edits[segments[i], nothing]:
            steps.append(([], 1))
        if (
            any(fits(rule, i) for rule in grammar.gen.metathesize)
            and segments[i] != segments[i + 1]
        ):
            steps += [([b, *inner, a], 2) for a, b in product(changed(i), changed(i + 1))]
        if i + 1 < size:
            steps += [([*inner, (result, (i, i + 1)), *inner], 2) for result in set(fused(i))]
        for gap, (written, used) in product(gaps, steps):
            yield from ([*gap, *written, *rest] for rest in from_place(i + used))

    found = defaultdict(list)
    for marked in from_place(0):
        output = [one for one in marked if one]
        form = tuple(segment for segment, _ in output)
        edges = [sum(map(bool, marked[:at])) for at, one in enumerate(marked) if not one]
        found[form].append(
            [
                sum(
                    count_matches(part, form, inventory, edges)
                    if isinstance(part, Markedness)
                    else _count_by_correspondence(part, word, output, inventory)
                    for part in parts_of(constraint)
                )
                for constraint in grammar.constraints.values()
            ]
        )
    return found


def _count_by_correspondence(constraint, word, output, inventory):
    segments = [segment for morph, _ in word for segment in morph]
    owner = [i for i, (morph, _) in enumerate(word) for _ in morph]
    target, kind = members(constraint.target or Segment(), inventory), constraint.kind
    inside = [i for i, m in enumerate(owner) if word[m][1] or "stem" not in constraint.positions]
    where = {i: at for at, (_, sources) in enumerate(output) for i in sources}
    inserted = [at for at, (_, sources) in enumerate(output) if not sources]
    domains = [inside]
    if "morpheme" in constraint.positions:
        domains = [[i for i in inside if owner[i] == m] for m in range(len(word))]
    if kind in ("Linearity", "Uniformity"):
        return sum(
            where[i] > where[j] if kind == "Linearity" else where[i] == where[j]
            for own in domains
            for i, j in combinations(own, 2)
            if i in where and j in where and target[segments[i]] and target[segments[j]]
        )
    if kind.startswith("Anchor"):
        i, at = (inside[0], 0) if kind == "AnchorLeft" else (inside[-1], len(output) - 1)
        return where.get(i) != at
    kept = [(own, alive) for own in domains if (alive := [i for i in own if i in where])]
    if kind == "I-Contiguity":
        return sum(alive[0] < i < alive[-1] and i not in where for own, alive in kept for i in own)
    if kind == "O-Contiguity":
        spans = [sorted(where[i] for i in alive) for _, alive in kept]
        return sum(span[0] < at < span[-1] for span in spans for at in inserted)
    if kind == "Max":
        return sum(i not in where for i in inside)
    if kind == "Dep" and not constraint.features:
        return len(inserted)
    (feature,) = constraint.features
    if kind == "Dep":
        has = members(Segment((feature,)), inventory)
        return sum(has[s] and not any(has[segments[i]] for i in sources) for s, sources in output)
    values = inventory.values[:, inventory.columns(feature.name)].tolist()
    return sum(values[segments[i]] != values[output[where[i]][0]] for i in inside if i in where)
