"""Moreton's learner on plain Python trees, as a baseline for speed.

A tree is (name, value, left, right, daughters). It has the operators and rates of `evolve`.
"""

import random
from itertools import product
from typing import NamedTuple

ORDERED = {"Word": "Syllable", "Syllable": "Root"}
LABELS = "αβ"


class Tree(NamedTuple):
    name: str
    value: str = ""
    left: bool = False
    right: bool = False
    daughters: tuple = ()


def placements(pattern, node):
    """Yield the variables' bindings for each way that the pattern fits this node."""
    if pattern.value and pattern.value in LABELS:
        yield [(pattern.value, node)]
    elif pattern.name in ORDERED:
        size, room = len(pattern.daughters), len(node.daughters)
        for start in range(room - size + 1) if size else [0]:
            if not size or not (
                (pattern.left and start) or (pattern.right and start + size < room)
            ):
                yield from _all_of(zip(pattern.daughters, node.daughters[start:], strict=False))
    elif pattern.value == node.value:
        named = {daughter.name: daughter for daughter in node.daughters}
        if all(daughter.name in named for daughter in pattern.daughters):
            yield from _all_of((d, named[d.name]) for d in pattern.daughters)


def _all_of(pairs):
    ways = []
    for pattern, node in pairs:
        ways.append(list(placements(pattern, node)))
        if not ways[-1]:
            return
    for combination in product(*ways):
        yield [binding for bindings in combination for binding in bindings]


def count(pattern, word):
    return sum(len(set(bound)) == len(dict(bound)) for bound in placements(pattern, word))


def breed(one, two, rng):
    if one.value or two.value:
        return rng.choice((one, two))
    if one.name in ORDERED:
        short, long = sorted((one.daughters, two.daughters), key=len)
        mates = dict(enumerate(short, rng.randint(0, len(long) - len(short))))
        pairs = [(daughter, mates.get(i)) for i, daughter in enumerate(long)]
    else:
        named = {daughter.name: daughter for daughter in two.daughters}
        pairs = [(daughter, named.pop(daughter.name, None)) for daughter in one.daughters]
        pairs += [(daughter, None) for daughter in named.values()]
    daughters = tuple(breed(a, b, rng) if b else a for a, b in pairs if b or rng.random() < 0.5)
    left, right = rng.choice((one, two)).left, rng.choice((one, two)).right
    return Tree(one.name, "", left, right, daughters)


def mutate(tree, geometry, rng):
    def bare(name):
        return Tree(name, "" if name in geometry or name in ORDERED else rng.choice("+-"))

    if tree.name != "Root" and tree.name not in ORDERED and rng.random() < 0.002:
        return (
            bare(tree.name) if tree.value in tuple(LABELS) else Tree(tree.name, rng.choice(LABELS))
        )
    if tree.value:
        flips = tree.value in "+-" and rng.random() < 0.002
        return tree._replace(value="-" if tree.value == "+" else "+") if flips else tree
    daughters = [mutate(d, geometry, rng) for d in tree.daughters if rng.random() >= 0.02]
    if rng.random() < 0.002:
        names = {daughter.name for daughter in daughters}
        missing = [name for name in geometry.get(tree.name, ()) if name not in names]
        for name in (
            [ORDERED[tree.name]] if tree.name in ORDERED else rng.sample(missing, bool(missing))
        ):
            daughters.insert(rng.randint(0, len(daughters)), bare(name))
    left, right = (side ^ (tree.name in ORDERED and rng.random() < 0.002) for side in tree[2:4])
    return Tree(tree.name, "", left, right, tuple(daughters))


def tie(sign, word, rng):
    def nodes(tree):
        return {tree.name: tree} | {k: v for d in tree.daughters for k, v in nodes(d).items()}

    def tied(tree):
        if tree.name == name:
            return Tree(name, label)
        kept = [tied(d) for d in tree.daughters if not stripped or name in nodes(d)]
        return tree._replace(daughters=tuple(kept))

    syllables = [list(syllable.daughters) for syllable in word.daughters]
    places = [(segments, i) for segments in syllables for i in range(len(segments))]
    if len(places) < 2:
        return sign, word
    chosen = rng.sample(places, 2)
    one, two = (nodes(segments[i]) for segments, i in chosen)
    if shared := sorted((one.keys() & two.keys()) - {"Root"}):
        name, label, stripped = rng.choice(shared), rng.choice(LABELS), rng.random() < 0.5
        sign *= -1 if {one[name].value, two[name].value} == {"+", "-"} else 1
        for segments, i in chosen:
            segments[i] = tied(segments[i])
    daughters = (
        s._replace(daughters=tuple(d)) for s, d in zip(word.daughters, syllables, strict=True)
    )
    return sign, word._replace(daughters=tuple(daughters))


def evolve(legal, illegal, geometry, size, trials, seed):
    """Return each trial's margin, as a share of the target."""
    rng, margins = random.Random(seed), []
    words = [(1, word) for word in legal] + [(-1, word) for word in illegal]
    population = [words[i * len(words) // size] for i in range(size)]
    for _ in range(trials):
        good, bad = rng.choice(legal), rng.choice(illegal)
        leads = [sign * (count(tree, good) - count(tree, bad)) for sign, tree in population]
        margins.append(sum(leads) / size)
        step = 0.25 * max(0, 1 - margins[-1])
        mates = {1: [], -1: []}
        for (sign, tree), lead in zip(population, leads, strict=True):
            mates[sign] += [tree] * (lead > 0)
        after = []
        for (sign, tree), lead in zip(population, leads, strict=True):
            chosen = rng.random() < step * abs(lead)
            after += [(sign, tree)] * (not chosen or lead > 0)
            if chosen and lead > 0:
                child = mutate(breed(tree, rng.choice(mates[sign]), rng), geometry, rng)
                sign, child = tie(sign, child, rng) if rng.random() < 0.1 else (sign, child)
                after.append((-sign if rng.random() < 0.02 else sign, child))
        population = rng.sample(after, min(size, len(after)))
        population += rng.choices(after, k=size - len(population))
    return margins


def word_trees(syllabified, features):
    """Return words (each a list of syllables) as trees, and each class node's daughters.

    `features` is a phonolearn Geometry, so that both learners have the same features.
    """
    names, nodes = features.names, features.nodes
    below = {
        n: [i for i in range(1, len(names)) if nodes.parent[i] == n] for n in range(len(names))
    }

    def segment(states, node=0):
        if nodes.terminal[node]:
            return Tree(names[node], "+-"[states[node] - 1])
        return Tree(
            names[node], daughters=tuple(segment(states, i) for i in below[node] if states[i])
        )

    def syllable(symbols):
        roots = (segment(features.trees[i]) for i in features.inventory.number(symbols))
        return Tree("Syllable", "", True, True, tuple(roots))

    trees = [Tree("Word", "", True, True, tuple(map(syllable, word))) for word in syllabified]
    return trees, {names[n]: [names[i] for i in below[n]] for n in below if not nodes.terminal[n]}
