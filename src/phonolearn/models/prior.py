"""What is expected of the weights before any data: a Gaussian `Prior`."""

from dataclasses import dataclass

from phonolearn.arrays import Floats


@dataclass(frozen=True, eq=False)
class Prior:
    mean: Floats
    variance: Floats

    def penalty(self, weights: Floats) -> float:
        return float(((weights - self.mean) ** 2 / (2 * self.variance)).sum())
