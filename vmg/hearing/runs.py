"""Stretches of time over which something stays the same."""

from itertools import pairwise

import numpy as np


def runs(values: np.ndarray) -> list[slice]:
    """Of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [slice(start, stop) for start, stop in pairwise(edges) if start < stop]


def steadiest(gains: np.ndarray, change_cost: float) -> np.ndarray:
    """One column for each row of `gains`, so that their sum, less the cost of each change of column, is greatest."""
    totals, leaders, stayed = np.zeros(gains.shape[1]), np.zeros(len(gains), int), np.zeros(gains.shape, bool)
    for row, gain in enumerate(gains):
        leaders[row] = totals.argmax()
        changed = totals[leaders[row]] - change_cost
        stayed[row] = totals >= changed
        totals = np.maximum(totals, changed) + gain
    columns, column = np.zeros(len(gains), int), totals.argmax()
    for row in reversed(range(len(gains))):
        columns[row], column = column, column if stayed[row, column] else leaders[row]
    return columns
