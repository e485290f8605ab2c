"""Leaving a local optimum: `Kicker` upsets part of an analysis, and grows it again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from phonolearn.jobs.lexicon.processes.corpus import form_of, forms_of
from phonolearn.jobs.lexicon.processes.drafts import DraftChange, DraftRule, ProcessDraft
from phonolearn.jobs.lexicon.processes.growth import Grower, inserted
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.length import ATTESTED
from phonolearn.jobs.lexicon.processes.states import Rules, State, program_of
from phonolearn.phonology.inventory import Form

PATIENCE = 2


class Kicker(Grower):
    mates: Sequence[State] = ()
    """Analyses that other chains have found."""
    borrowed = False
    """The last kick took something from one of them."""

    def started(self, lexicon: Table, way: int) -> State:
        """Grow from no processes. The first ways are the likeliest, and the rest are drawn."""
        state = self.with_forms(self.language.given, lexicon)
        if way in (1, 2):
            longest = self._longest_affixes(state)
            plain = self.language.inventory.unaccented()
            forms = {m: tuple([plain.get(s, s) for s in form]) for m, form in longest.items()}
            state = self.with_forms(state.rules, self._replaced(state, forms))
        elif way > 3:
            state = self.with_forms(state.rules, self._as_with_one_stem(state))
        if way in (1, 3) or (way > 3 and self.rng.random() < 0.7):
            state = self._from_pinned(
                state, state.rules, self._fullest(state) if way == 1 else self._of_a_cell(state)
            )
        return self.polished(self.grown(state, PATIENCE + 1))

    def kicked(self, state: State) -> State:
        kicks: dict[Callable[[State], State], float] = {
            self._regrown: 4,
            self._reversed: 3 if state.rules else 0,
            self._with_other_affixes: 2 if self.corpus.shared else 0,
            self._with_other_stems: 1.5,
            self._reordered: 1 if len(state.rules) > 1 else 0,
            self._with_a_merger: 0 if self.language.steering.concrete else 1.5,
            self._with_a_split: 0 if self.language.steering.concrete else 0.8,
            self._crossed: 3 if any(mate.rules for mate in self.mates) else 0,
        }
        self.goal = state.length
        (kick,) = self.rng.choices(list(kicks), list(kicks.values()))
        self.borrowed = kick == self._crossed
        return self.pruned(self._restored(kick(state), state))

    def _restored(self, state: State, old: State) -> State:
        """Put back any process of the old analysis that is still wanted."""
        for number, rule in enumerate(old.rules):
            if state.wrong and rule not in state.rules:
                earlier = [i for i, one in enumerate(state.rules) if one in old.rules[:number]]
                later = [i for i, one in enumerate(state.rules) if one in old.rules[number:]]
                places = (max(earlier, default=-1) + 1, min(later, default=len(state.rules)))
                for rules in [
                    inserted(state.rules, place, rule) for place in dict.fromkeys(places)
                ]:
                    state = self._shorter(state, self.if_near(state, rules))
        return state

    def mergers(self, state: State) -> list[tuple[int, int]]:
        """Return well-attested segments of the lexicon, each with one that it may come from.

        Some context or other always sets a rare segment apart from its neighbours.
        """
        uses = Counter(one for form in forms_of(state.lexicon) for one in set(form))
        repairs = self.language.repairs
        return [
            (one, other)
            for one in sorted(uses)
            for other in repairs.sources(one)
            if other in uses and sum(uses[s] for s in repairs.analogues(one, other)) >= ATTESTED
        ]

    def without_outputs(self, state: State) -> State:
        """Take out of the lexicon each segment that a process could make wherever it stands."""
        for number in range(len(state.rules)):
            for new, old in state.rules[number].compiled.undo:
                forms = (
                    self._renamed(state, range(len(state.lexicon)), {new: old}) if old >= 0 else {}
                )
                if forms and old in state.lexicon[:, 1:]:
                    other = self.state(state.rules, self._replaced(state, forms), state.division)
                    state = self._shorter(state, other)
        return state

    def merged(self, state: State, rules: Rules, sources: dict[int, int]) -> State:
        """Store some segments as others everywhere, and seek the process that brings them back."""
        forms = self._renamed(state, range(len(state.lexicon)), sources)
        with self.holding(banned=list(sources)):
            new = self.state(rules, self._replaced(state, forms), state.division)
            new = self.grown(new, 1)
        return self.state(new.rules, new.lexicon, new.division)

    def merged_first(self, state: State, segment: int, source: int) -> State | None:
        """As `merged`, with one process that comes before all the others."""
        forms = self._renamed(state, range(len(state.lexicon)), {segment: source})
        change = min(self.language.repairs.settings(source, segment), key=lambda one: one.cost)
        with self.holding(pinned=True):
            new = self.state(state.rules, self._replaced(state, forms), state.division)
            shortlists = self.shortlists(new, new.rules)
            drafts = self._fitted(new, new.rules, 0, shortlists, ProcessDraft(change), ())
        rules = ((self.language.drafter.rule(draft), *new.rules) for draft in drafts)
        found = (self.state(own, new.lexicon, new.division) for own in rules)
        return min(found, key=lambda one: one.length, default=None)

    def _regrown(self, state: State) -> State:
        rules, removed = self._thinned(state)
        state = self.with_rules(state, rules)
        if self.rng.random() < 0.4:
            state = self.with_affixes(state)
        return self.grown(state, PATIENCE, removed if self.rng.random() < 0.5 else ())

    def _crossed(self, state: State) -> State:
        """Take another analysis's account of some sounds in place of this one's."""
        rng, mate = self.rng, self.rng.choice([mate for mate in self.mates if mate.rules])
        foreign = [rule for rule in mate.rules if rule not in state.rules]
        if not foreign:
            return state
        first, by_kind = rng.choice(foreign), rng.random() < 0.4
        sounds = {one for pair in first.compiled.undo for one in pair}

        def is_related(rule: DraftRule) -> bool:
            if not (
                rule.draft and first.draft and rule.draft.change.vowel == first.draft.change.vowel
            ):
                return False
            return by_kind or any(not sounds.isdisjoint(pair) for pair in rule.compiled.undo)

        placed = [
            ((number + 0.5) / len(own.rules), rule)
            for own, wanted in ((state, False), (mate, True))
            for number, rule in enumerate(own.rules)
            if is_related(rule) == wanted
        ]
        rules = tuple(rule for _, rule in sorted(placed, key=lambda pair: pair[0]))
        ours, theirs = forms_of(state.lexicon), forms_of(mate.lexicon)
        vowel = self.language.inventory.plus("syllabic").tolist()
        moves = first.draft is not None and first.draft.change.vowel

        def part(form: Form) -> list[int]:
            return [one for one in form if vowel[one] == moves]

        forms = {m: form for m, form in enumerate(theirs) if part(form) != part(ours[m])}
        new = self.with_forms(rules, self._replaced(state, forms))
        return self.grown(self.pruned(self._shorter(new, self.with_affixes(new))), 1)

    def _reversed(self, state: State) -> State:
        """Store what some processes make, and seek those that would undo it instead."""
        rules = self._thinned(state)[0]
        if self.rng.random() < 0.5:
            dropped = [rule for rule in state.rules if rule not in rules]
            first = self.rng.choices(dropped, k=min(len(dropped), 1))
            rules = tuple(rule for rule in state.rules if rule not in first)
        last = max((i for i, rule in enumerate(state.rules) if rule not in rules), default=-1)
        earlier = state.rules[: last + 1]
        made, unmade = (
            self.derive(program_of(own), state.prices, state.lexicon)
            for own in (earlier, [rule for rule in earlier if rule in rules])
        )
        votes: dict[int, Counter[Form]] = defaultdict(Counter)
        # What is inserted after a stem joins the suffix, but may as well be the stem's.
        to_stem = self.rng.random() < 0.5
        for word in made.differs(unmade).tolist():
            morphemes = self.corpus.paradigms.words[word].morphemes
            news, olds = (list(own.morphs(word, len(morphemes))) for own in (made, unmade))
            for place in range(1, len(morphemes)) if to_stem else ():
                if (
                    news[place][1:] == olds[place]
                    and morphemes[place - 1] == self.corpus.pivots[word]
                ):
                    news[place - 1 : place + 1] = news[place - 1] + news[place][:1], olds[place]
            for morpheme, new, old in zip(morphemes, news, olds, strict=True):
                if new != old:
                    votes[morpheme][new] += 1
        lexicon = self._replaced(state, {m: own.most_common(1)[0][0] for m, own in votes.items()})
        self.spent += 1_000 * len(self.corpus.forms)
        state = self.state(rules, lexicon, self.problem.pools.of(lexicon))
        return self.grown(self._from_pinned(state, rules, {}), PATIENCE)

    def _with_other_affixes(self, state: State) -> State:
        way = self.rng.random()
        if way < 0.2:
            lexicon = self._as_with_one_stem(state)
        elif way < 0.3:
            lexicon = self._shifted(state)
        else:
            lexicon = self._with_one_affix_changed(state)
        changed = np.flatnonzero((lexicon != state.lexicon).any(axis=1)).tolist()
        if not changed:
            return state
        rules = self._thinned(state, changed)[0] if self.rng.random() < 0.6 else state.rules
        return self.grown(self.pruned(self.with_forms(rules, lexicon)), PATIENCE)

    def _with_other_stems(self, state: State) -> State:
        rules = self._thinned(state)[0]
        forms = self._fullest(state) if self.rng.random() < 0.3 else self._of_a_cell(state)
        if self.rng.random() < 0.7:
            # Only the stems that have lost their account start afresh.
            wrong = {self.corpus.pivots[word] for word in self.with_rules(state, rules).wrong}
            forms = {m: form for m, form in forms.items() if m in wrong}
        return self.grown(self._from_pinned(state, rules, forms), PATIENCE)

    def _reordered(self, state: State) -> State:
        number, place = self.rng.sample(range(len(state.rules)), 2)
        return self.grown(self.refitted(state, number, place, slack=1_500), 1)

    def _with_a_merger(self, state: State) -> State:
        """Treat a segment that is changed as an allophone, perhaps with those of its manner."""
        involved = {old for rule in state.rules for new, old in rule.compiled.undo if new >= 0}
        pairs = [pair for pair in self.mergers(state) if pair[0] in involved]
        if not pairs:
            return state
        segment, source = self.rng.choice(pairs)
        sources = {segment: source}
        if self.rng.random() < 0.8:
            sources = self.language.repairs.analogues(segment, source)
        new = self.merged(state, state.rules, sources)
        return (
            new if len(new.wrong) > len(state.wrong) else self.polished(self.without_outputs(new))
        )

    def _with_a_split(self, state: State) -> State:
        """In the stems that misbehave, store a segment as one that the lexicon lacks."""
        used = {one for form in forms_of(state.lexicon) for one in form}
        state = self.with_rules(state, self._thinned(state)[0])
        wrong = sorted({self.corpus.pivots[word] for word in state.wrong} - {-1})
        pairs = [
            (segment, other)
            for m in wrong
            for segment in form_of(state.lexicon[m])
            for other in self.language.repairs.sources(segment)
            if other not in used
        ]
        if pairs:
            forms = self._renamed(state, wrong, dict([self.rng.choice(pairs)]))
            state = self._from_pinned(state, state.rules, forms)
        return self.grown(state, PATIENCE)

    def _from_pinned(self, state: State, rules: Rules, forms: dict[int, Form]) -> State:
        with self.holding(pinned=True):
            new = self.state(rules, self._replaced(state, forms), state.division)
            new = self.grown(new, PATIENCE)
        return self.with_rules(new, new.rules, deep=True)

    def _thinned(
        self, state: State, about: list[int] | None = None
    ) -> tuple[Rules, list[DraftChange]]:
        """Remove a process and some that are related to it, or to the morphemes it is `about`."""
        learned = [rule for rule in state.rules if not rule.given]
        if not learned:
            return state.rules, []
        # A dear process is the likeliest to be an accident.
        (first,) = self.rng.choices(learned, [rule.cost**2 for rule in learned])
        sounds = {one for pair in first.compiled.undo for one in pair}
        if about:
            forms = (form for m in about for form in state.division.allomorphs[m])
            sounds = {-1, *(one for form in forms for one in form)}
        share = self.rng.choice((0, 0.5, 1))
        removed = [] if about and share else [first]
        for rule in learned:
            related = (
                any(sounds.issuperset(pair) for pair in rule.compiled.undo)
                if about
                else any(not sounds.isdisjoint(pair) for pair in rule.compiled.undo)
            )
            if self.rng.random() < (share if related else 0.1):
                removed.append(rule)
        # Beyond a few, it would be a fresh start.
        removed = [*removed[:1], *self.rng.sample(removed[1:], min(len(removed[1:]), 3))]
        kept = tuple(rule for rule in state.rules if all(rule is not one for one in removed))
        return kept, [rule.draft.change for rule in removed if rule.draft]

    def _replaced(self, state: State, forms: dict[int, Form]) -> Table:
        free = {m: form for m, form in forms.items() if m not in self.corpus.listed}
        return self.corpus.replaced(state.lexicon, free)

    def _renamed(
        self, state: State, morphemes: Iterable[int], new: dict[int, int]
    ) -> dict[int, Form]:
        forms = forms_of(state.lexicon)
        changed = (m for m in morphemes if not new.keys().isdisjoint(forms[m]))
        return {m: tuple([new.get(one, one) for one in forms[m]]) for m in changed}

    def _fullest(self, state: State) -> dict[int, Form]:
        """Return each stem's form that has lost the least: the longest, with the rarest segments.

        Accent is left for processes to assign, if it can be.
        """
        forms, accented = state.division.pool.forms, self.language.inventory.unaccented()
        heard = Counter(one for form in self.corpus.forms for one in form)

        def fullness(form: Form) -> tuple[int, bool, int]:
            return len(form), accented.keys().isdisjoint(form), -sum(heard[one] for one in form)

        return {m: max(forms[m], key=fullness) for m in self.corpus.layered[0] if forms[m]}

    def _longest_affixes(self, state: State) -> dict[int, Form]:
        """Return each shared morpheme's usual form among the longest fifth of its morphs."""
        words, found = self.corpus.paradigms.words, {}
        for m in self.corpus.shared:
            cuts = (
                (state.division.cuts[w][1], words[w].morphemes) for w in self.corpus.words_with[m]
            )
            morphs = sorted((own[morphemes.index(m)] for own, morphemes in cuts), key=len)
            size = len(morphs[4 * len(morphs) // 5])
            found[m] = Counter(one for one in morphs if len(one) == size).most_common(1)[0][0]
        return found

    def _of_a_cell(self, state: State) -> dict[int, Form]:
        """Return the stems as they are beside one word's other morphemes."""
        words, pivots = self.corpus.paradigms.words, self.corpus.pivots
        drawn, way = self.rng.randrange(len(words)), self.rng.randrange(2)
        cell = [m for m in words[drawn].morphemes if m != pivots[drawn]]
        return {
            pivot: cuts[way][word.morphemes.index(pivot)]
            for word, pivot, cuts in zip(words, pivots, state.division.cuts, strict=True)
            if pivot >= 0 and [m for m in word.morphemes if m != pivot] == cell
        }

    def _as_with_one_stem(self, state: State) -> Table:
        """Return the lexicon with the affixes as they are beside one stem."""
        corpus, way = self.corpus, self.rng.randrange(2)
        stem = self.rng.choice(corpus.layered[0])
        forms = {
            m: morph
            for word in corpus.words_with[stem]
            for m, morph in zip(
                corpus.paradigms.words[word].morphemes, state.division.cuts[word][way], strict=True
            )
            if m != stem
        }
        return self._replaced(state, forms)

    def _with_one_affix_changed(self, state: State) -> Table:
        """Most often take a morph that is longer or shorter, since processes mend the others."""
        corpus, forms, rng = self.corpus, forms_of(state.lexicon), self.rng
        shared, way = set(corpus.shared), rng.random()
        resized = [
            (m, morph)
            for word, cuts in zip(corpus.paradigms.words, state.division.cuts, strict=True)
            for m, morph in zip(word.morphemes, cuts[1], strict=True)
            if m in shared and len(morph) != len(forms[m])
        ]
        if resized and way < 0.5:
            # Squaring the counts favours a real allomorph over the many stray ones.
            counts = Counter(resized)
            return self._replaced(
                state, dict(rng.choices(list(counts), [n**2 for n in counts.values()]))
            )
        pool = state.division.pool.forms
        (morpheme,) = rng.choices(
            corpus.shared, [max(len(pool[m]) - 1, 0.2) for m in corpus.shared]
        )
        others = [form for form in pool[morpheme] if form != forms[morpheme]]
        if morpheme in corpus.listed:
            return corpus.replaced(
                state.lexicon, {morpheme: rng.choice(others or [forms[morpheme]])}
            )
        if not others or way > 0.9:
            others = self.problem.segmenter.candidates(state.lexicon, morpheme)
            self.spent += 200_000
        return self._replaced(state, {morpheme: others[int(len(others) * rng.random() ** 2)]})

    def _shifted(self, state: State) -> Table:
        """Move the boundary on one side of all the stems, past the commonest segment there."""
        corpus, forms, side = self.corpus, forms_of(state.lexicon), self.rng.choice((1, -1))
        pairs = [
            (pivot, word.morphemes[place])
            for word, pivot in zip(corpus.paradigms.words, corpus.pivots, strict=True)
            if pivot >= 0
            and 0 <= (place := word.morphemes.index(pivot) + side) < len(word.morphemes)
        ]
        affixes = {affix: forms[affix][::side] for _, affix in pairs}
        if self.rng.random() < 0.5:
            edges = Counter(form[:1] for form in affixes.values())
            moved = {m: f[1:] for m, f in affixes.items() if f[:1] == edges.most_common(1)[0][0]}
        else:
            edges = Counter(forms[stem][::side][-1:] for stem, _ in pairs)
            moved = {m: edges.most_common(1)[0][0] + form for m, form in affixes.items()}
        return self._replaced(state, {m: form[::side] for m, form in moved.items()})
