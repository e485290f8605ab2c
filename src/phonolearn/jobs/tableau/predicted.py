"""What a serial model makes of new inputs: `serial_outputs`."""

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.serial import outputs_of, reached
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs.tableau.serial import Narrator, check_converges
from phonolearn.jobs.tableau.setting import setting_for
from phonolearn.models.notated import NotatedModel
from phonolearn.ranking.serial import SerialSearch


def serial_outputs(reader: Reader, source: Source, model: NotatedModel) -> tuple[Tableaux, Floats]:
    """The model's weights are the heights of its strata.

    An output's probability is its share of the total rankings that fit them. Tied outputs share
    their rankings equally.
    """
    narrator = Narrator(setting_for(reader, source, model, serial=True), reader.monitor)
    stepper, higher = narrator.stepper, model.weights[:, None] > model.weights
    search = SerialSearch(stepper, [(a, b) for a, b in np.argwhere(higher).tolist()])
    starts, total = (
        narrator.starts(),
        search.rankings(search.fixed_rows),
    )
    shares: list[dict[int, float]] = [{} for _ in starts]
    for own, start, branches in zip(shares, starts, search.each_alone(starts), strict=True):
        for branch in branches:
            check_converges(stepper, steps := reached(branch.steps, start))
            for stage in (ends := outputs_of(steps)):
                own[stage] = own.get(stage, 0) + search.rankings(branch.rows) / total / len(ends)
    data, candidates = narrator.listed(reader, list(map(list, shares)))
    chances = np.zeros(len(data.outputs))
    for own, candidate in zip(shares, candidates, strict=True):
        np.add.at(chances, data.output_of[[candidate[stage] for stage in own]], [*own.values()])
    return data, chances
