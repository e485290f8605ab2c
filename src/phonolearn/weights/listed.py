"""Listed tableaux as a lattice of one step, for the one objective: `listed_likelihood`."""

import numpy as np

from phonolearn.arrays import Floats, Ragged, add_by, first_best, offsets, spans
from phonolearn.data.excerpts import Excerpts
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.lattice import Lattice
from phonolearn.engine.mappings import Ratios
from phonolearn.weights.objective import Likelihood


def listed_likelihood(data: Tableaux, counts: Floats | None = None) -> Likelihood:
    """Each input is a node, and so is each observed output that has several parses."""
    counts = data.counts if counts is None else counts
    if isinstance(data, Excerpts):
        heard = np.flatnonzero(counts)
        return Likelihood(data.heard(heard), heard, counts[heard])
    totals, sizes = (
        add_by(data.input_of, counts, len(data.inputs)),
        np.diff(data.candidate_starts),
    )
    inputs, hidden = np.flatnonzero(totals), np.flatnonzero(counts * (sizes > 1))
    # Measuring from each input's commonest output keeps large sums from cancelling.
    commonest = data.candidate_starts[first_best(counts, data.output_starts)]
    relative = data.violations - data.violations[commonest].repeat(np.diff(data.starts), axis=0)
    # The other observed outputs are linear in the weights, and add up to a single arc.
    observed = (counts * (sizes == 1))[data.output_of] @ relative
    seen = np.flatnonzero(counts[data.output_of])
    magnitudes = counts[data.output_of[seen]] @ np.abs(relative[seen])
    firsts = np.concatenate((data.starts[inputs], data.candidate_starts[hidden], data.starts[-1:]))
    degrees = np.concatenate((np.diff(data.starts)[inputs], sizes[hidden], [1]))
    marks, _ = spans(firsts, degrees)
    violations = np.vstack((relative, observed))
    lattice = Lattice(np.ones_like(degrees), degrees, np.zeros_like(marks), marks, violations)
    powers = np.concatenate((-totals[inputs], counts[hidden], [1]))
    nodes = Ragged(np.arange(len(powers)) + 1, offsets(np.array([len(powers)])))
    whole = Ratios(lattice, nodes, powers, np.zeros(1))
    return Likelihood(whole, np.zeros(1, np.int64), np.ones(1), magnitudes)
