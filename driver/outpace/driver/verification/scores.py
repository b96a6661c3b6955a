"""The scores of one forecast, as in WeatherBench 2 (Rasp et al. 2024)."""

import math
from typing import NamedTuple

import numpy as np


class Scores(NamedTuple):
    """Each is weighted by area. The correlation is not centred."""

    rmse: float
    bias: float
    anomaly_correlation: float


def score(forecast: np.ndarray, truth: np.ndarray, normal: np.ndarray, area: np.ndarray) -> Scores:
    """Over these points. Anomalies are departures from `normal`. Without points, all are NaN."""
    if not area.size:
        return Scores(math.nan, math.nan, math.nan)

    def mean(values: np.ndarray) -> float:
        return float(np.average(values, weights=area))

    error, ours, theirs = forecast - truth, forecast - normal, truth - normal
    size = math.sqrt(mean(ours**2) * mean(theirs**2))
    correlation = mean(ours * theirs) / size if size > 0.0 else math.nan
    return Scores(math.sqrt(mean(error**2)), mean(error), correlation)
