"""Paradigms as the kernels take them: `Corpus`, its `Layer`s of morphemes, and `sample`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.kernels import choosing, running
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.phonology.attachment import COPIES, SITES, START, Attachments, steps
from phonolearn.phonology.inventory import Form

Listed = Mapping[int, Sequence[Form]]

# However rare a variant is, it counts for half a word.
_LEAST_WEIGHT = 0.5
# How much longer than any word an underlying form may be, and room for the tests of a context.
_SPARE_SEGMENTS, _LEAST_WORKSPACE = 3, 64
_NO_UNDOING: Table = np.zeros((0, 2), np.int32)


class Layer(NamedTuple):
    """Morphemes that share no word, so that each can be chosen by itself."""

    morphemes: list[int]
    words: Table
    groups: Table
    schedule: Table
    """The groups in order, with no allowance."""


class Pool(NamedTuple):
    """The forms that are always tried for each morpheme."""

    forms: Sequence[Sequence[Form]]
    table: Table
    starts: Table


class Derived(NamedTuple):
    cost: int
    """Of the words: exceptions, applications and choices."""
    hidden: int
    outputs: Table

    @property
    def mismatches(self) -> Table:
        return self.outputs[:, 0]

    def form(self, word: int) -> Form:
        return tuple((self.tokens(word) & at.SEGMENT_BITS).tolist())

    def morphs(self, word: int, count: int) -> tuple[Form, ...]:
        """Return what has become of each morpheme's own segments, without any that it copies."""
        parts: list[list[int]] = [[] for _ in range(2 * count)]
        for token in self.tokens(word).tolist():
            parts[token >> at.OWNER + 1].append(token & at.SEGMENT_BITS)
        return tuple(map(tuple, parts[:count]))

    def tokens(self, word: int) -> Table:
        return self.outputs[word, 2 : 2 + self.outputs[word, 1]]

    def differs(self, other: "Derived") -> Ints:
        """Return the words whose outputs differ."""
        mine, theirs = (one.outputs[:, 1:] & at.SEGMENT_BITS for one in (self, other))
        return np.flatnonzero((mine != theirs).any(axis=1))


class Corpus:
    """A lexicon is a table with a form for each morpheme, padded with zeros."""

    def __init__(self, paradigms: Paradigms, listed: Listed) -> None:
        self.paradigms, self.listed = paradigms, listed
        self.forms = [word.form for word in paradigms.words]
        self.words_with: list[list[int]] = [[] for _ in paradigms.labels]
        for number, word in enumerate(paradigms.words):
            for morpheme in dict.fromkeys(word.morphemes):
                self.words_with[morpheme].append(number)
        longest = max(map(len, chain(self.forms, *listed.values())))
        self.width = 1 + longest + _SPARE_SEGMENTS
        self.no_pool = self.pool([() for _ in paradigms.labels])

    @cached_property
    def words(self) -> Table:
        cells = defaultdict(list)
        for word in self.paradigms.words:
            cells[word.morphemes].append(word.tokens)
        stem, rows = self.paradigms.is_stem.tolist(), []
        choice, idle = length.hundredths(length.CHOICE), length.hundredths(length.IDLE_CHOICE)
        for word, form in zip(self.paradigms.words, self.forms, strict=True):
            counts, head = cells[word.morphemes], [at.WHOLE_WEIGHT, idle]
            if len(counts) > 1:
                share = max(word.tokens / (max(counts) or 1), _LEAST_WEIGHT)
                head = [round(at.WHOLE_WEIGHT * share), choice]
            parts = [2 * morpheme + stem[morpheme] for morpheme in word.morphemes]
            rows.append([*head, *word_row(parts, form, self.paradigms.attachments(word.morphemes))])
        return _padded(rows, max(map(len, rows)))

    @cached_property
    def varies(self) -> bool:
        return len({word.morphemes for word in self.paradigms.words}) < len(self.forms)

    @cached_property
    def layers(self) -> list[Layer]:
        """Every morpheme is in one. The first has the stems, as far as they share no word."""
        return [self.layer({m: self.words_with[m] for m in own}) for own in self.layered]

    @cached_property
    def layered(self) -> list[list[int]]:
        stem = self.paradigms.is_stem.tolist()
        layers: list[tuple[list[int], set[int]]] = []
        for m in sorted(range(len(stem)), key=lambda m: (not stem[m], len(self.words_with[m]), m)):
            words = self.words_with[m]
            free = next((one for one in layers if one[1].isdisjoint(words)), None)
            if free is None:
                layers.append(free := ([], set()))
            free[0].append(m)
            free[1].update(words)
        return [sorted(morphemes) for morphemes, _ in layers]

    @cached_property
    def shared(self) -> list[int]:
        """The morphemes that are not in the first layer, the commonest first."""
        return sorted(chain(*self.layered[1:]), key=lambda m: (-len(self.words_with[m]), m))

    @cached_property
    def pivots(self) -> list[int]:
        """Each word's morpheme of the first layer, or -1."""
        pivots = [-1] * len(self.forms)
        for morpheme in self.layered[0]:
            for word in self.words_with[morpheme]:
                pivots[word] = morpheme
        return pivots

    def layer(self, words_of: Mapping[int, Sequence[int]]) -> Layer:
        stem, marked = self.paradigms.is_stem.tolist(), self._marked
        groups, first = [], 0
        for morpheme, words in words_of.items():
            freedom = at.UNDOING if marked[morpheme] else at.SPANS | at.UNDOING
            groups.append(
                (first, 2 * morpheme + stem[morpheme], 0 if morpheme in self.listed else freedom)
            )
            first += len(words)
        numbers = np.fromiter(chain(*words_of.values()), np.int64)
        table = np.array([*groups, (first, 0, 0)], np.int32)
        schedule = np.zeros((len(groups), 2), np.int32)
        schedule[:, at.NEXT_GROUP] = np.arange(len(groups))
        return Layer(list(words_of), self.words[numbers], table, schedule)

    @cached_property
    def _marked(self) -> list[bool]:
        """Whether the user has shown where each morpheme begins and ends, in all its words."""
        words = self.paradigms.words
        return [all(words[word].marked for word in own) for own in self.words_with]

    def table(self, forms: Iterable[Form]) -> Table:
        return _padded([(len(form), *form) for form in forms], self.width)

    def pool(self, forms: Sequence[Sequence[Form]]) -> Pool:
        own = [self.listed.get(m, forms[m]) for m in range(len(forms))]
        own = [[form for form in some if len(form) < self.width] for some in own]
        starts = np.cumsum([0, *map(len, own)], dtype=np.int32)
        return Pool(own, self.table(chain(*own)), starts)

    def replaced(self, lexicon: Table, forms: Mapping[int, Form]) -> Table:
        changed = lexicon.copy()
        fitting = {m: form for m, form in forms.items() if len(form) < self.width}
        changed[list(fitting)] = self.table(fitting.values())
        return changed


class Workspace:
    """One thread's way into the kernels. It counts the work done, which stands in for time."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.work: Table = np.zeros((at.ROWS, _LEAST_WORKSPACE + 2 * corpus.width), np.int32)
        self.spent = 0

    def charge(self, overhead: int) -> None:
        self.spent += overhead + int(self.work[at.TALLY, at.SPENT]) % 2**32
        self.work[at.TALLY, at.SPENT] = 0

    def derive(self, program: Table, prices: Table, lexicon: Table) -> Derived:
        words = self.corpus.words
        outputs = np.zeros((len(words), self.work.shape[1]), np.int32)
        hidden = np.full(len(lexicon), at.FAR, np.int32)
        cost = running.derive(program, prices, words, lexicon, self.work, outputs, hidden)
        self.charge(15_000)
        return Derived(cost, int(hidden[hidden < at.FAR].sum()), outputs)

    def choose(
        self,
        program: Table,
        prices: Table,
        layer: Layer,
        lexicon: Table,
        pool: Pool,
        freedom: int = 0,
        undo: Table = _NO_UNDOING,
        keep: int = 1,
        margin: int = 0,
        schedule: Table | None = None,
        slack: int = at.FAR,
    ) -> tuple[int, Table, Table]:
        """Return a layer's cost, the lexicon with its best forms, and its shortlists."""
        chosen = lexicon.copy()
        best = np.empty((len(layer.morphemes), keep, at.ENTRY_FORM + lexicon.shape[1]), np.int32)
        forms = (chosen, pool.table, pool.starts, undo, freedom, margin)
        order = (layer.schedule if schedule is None else schedule, slack)
        cost = choosing.choose(
            program, prices, layer.words, layer.groups, *forms, *order, self.work, best
        )
        self.charge(5_000)
        return cost, chosen, best


def word_row(parts: Sequence[int], form: Form, attachments: Attachments) -> list[int]:
    """Return a row of the kernels' words, from PARTS on."""
    row = [len(parts), len(form), bool(attachments), *parts, *form]
    for place, own in steps(tuple([p % 2 == 1 for p in parts]), attachments) if attachments else ():
        copied = (*COPIES.get(own.copy, ()), *[START] * 4)[:4]
        row += [place, SITES[own.site], own.from_right, own.copy_first, *copied]
    return row


def form_of(row: Table) -> Form:
    return tuple(row[1 : 1 + row[0]].tolist())


def forms_of(lexicon: Table) -> list[Form]:
    return [tuple(row[1 : 1 + row[0]]) for row in lexicon.tolist()]


def _padded(rows: Sequence[Sequence[int]], width: int) -> Table:
    table = np.zeros((len(rows), width), np.int32)
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    table[np.arange(width) < lengths[:, None]] = np.fromiter(chain.from_iterable(rows), np.int32)
    return table


def part_of(corpus: Corpus, words: Iterable[int]) -> tuple[Corpus, list[int]]:
    """Return a corpus of some words alone, and the numbers that its morphemes have in the whole."""
    data = corpus.paradigms
    chosen = [data.words[word] for word in sorted(words)]
    kept = sorted({m for word in chosen for m in word.morphemes})
    if len(chosen) == len(data.words) and len(kept) == len(data.labels):
        return corpus, kept
    number = {m: i for i, m in enumerate(kept)}
    own = tuple(Word(tuple([number[m] for m in word.morphemes]), *word[1:]) for word in chosen)
    labels = tuple(data.labels[m] for m in kept)
    attached = {number[m]: affix for m, affix in data.attached.items() if m in number}
    part = Paradigms(data.inventory, labels, data.is_stem[kept], own, attached)
    return Corpus(part, {number[m]: f for m, f in corpus.listed.items() if m in number}), kept


def sample(corpus: Corpus, size: int, without: Collection[int] = ()) -> list[int]:
    """Return whole paradigms with about so many words, among them each shared morpheme's.

    The draw is always the same, so a larger sample holds a smaller one.
    """
    paradigms = defaultdict(list)
    for word, pivot in enumerate(corpus.pivots):
        if word not in without:
            paradigms[pivot if pivot >= 0 else -1 - word].append(word)
    groups = list(paradigms.values())
    order = np.random.default_rng(0).permutation(len(groups)).tolist()
    # A stem that has one word shows no alternation.
    order.sort(key=lambda group: len(groups[group]) == 1)
    chosen: list[int] = []
    unseen, words = set(corpus.shared), corpus.paradigms.words
    for group in order:
        if len(chosen) >= size and (not unseen or len(chosen) >= 2 * size):
            break
        morphemes = [m for word in groups[group] for m in words[word].morphemes]
        if len(chosen) < size or not unseen.isdisjoint(morphemes):
            chosen += groups[group]
            unseen.difference_update(morphemes)
    return chosen
