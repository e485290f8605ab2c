"""MaxEnt weights by csv, NumPy and L-BFGS-B, as a baseline: python plain_fit.py TABLEAUX SD"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize


def fit(path, sd):
    with Path(path).open(encoding="utf-8", newline="") as file:
        names, _, *rows = csv.reader(file, delimiter="\t")
    table = np.array([[float(cell or 0) for cell in row[2:]] for row in rows])
    counts, violations = table[:, 0], np.ascontiguousarray(table[:, 1:])
    first = np.array([bool(row[0]) for row in rows])
    starts, owner = np.flatnonzero(first), first.cumsum() - 1
    totals, observed = np.add.reduceat(counts, starts), counts @ violations

    def objective(weights):
        harmony = violations @ -weights
        top = np.maximum.reduceat(harmony, starts)
        terms = np.exp(harmony - top[owner])
        z = np.add.reduceat(terms, starts)
        value = observed @ weights + totals @ (top + np.log(z)) + weights @ weights / (2 * sd**2)
        return value, observed - (terms * (totals / z)[owner]) @ violations + weights / sd**2

    size = violations.shape[1]
    result = minimize(
        objective, np.zeros(size), jac=True, method="L-BFGS-B", bounds=[(0, None)] * size, tol=1e-12
    )
    return {
        "weights": dict(zip(names[3:], result.x.tolist(), strict=True)),
        "objective": result.fun,
    }


if __name__ == "__main__":
    print(json.dumps(fit(sys.argv[1], float(sys.argv[2]))))
