"""What `sweep` returns: `SweepResult`."""

from collections import defaultdict
from statistics import fmean, stdev

from phonolearn.jobs.result import Result, result
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.text import MAX_LINES, left_out, plural

_OWN = ("seed", "value")


@result
class SweepResult(Result):
    title = "Sweep"
    rows: Records
    """One for each number from each run: its condition, settings, seed, measure, name and value."""

    def records(self) -> dict[str, Records]:
        return {"runs": self.rows}

    def blocks(self, *, full: bool) -> list[Block]:
        header = [key for key in self.rows[0] if key not in _OWN]
        values = defaultdict(list)
        for row in self.rows:
            values[tuple(str(row[key]) for key in header)].append(row["value"])
        # The measures of whole runs come before those of each constraint or form.
        shown = sorted(values.items(), key=lambda item: bool(item[0][-1]))[
            : None if full else MAX_LINES
        ]
        rows = [
            [*key, str(len(own)), f"{fmean(own):.4f}", f"{stdev(own):.4f}" if own[1:] else ""]
            for key, own in shown
        ]
        note = left_out(len(values) - len(rows), "more row")
        return [
            f"{plural(self.settings['runs'], 'run')} of {self.settings['learner']}.",
            Table(
                "Means over seeds",
                [*header, "seeds", "mean", "SD"],
                rows,
                "<" * len(header) + ">",
                note,
            ),
        ]
