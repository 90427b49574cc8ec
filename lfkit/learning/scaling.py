"""What it takes to standardise features that have gaps."""

from typing import Any

import numpy as np

from lfkit.arrays import Bools, Floats


def centres_and_spreads(sample: Any) -> tuple[Floats, Floats, Bools]:
    """Return each column's mean and standard deviation, which are 0 if it is empty, and where values are missing."""
    known = np.ma.masked_invalid(np.asarray(sample, float))
    return known.mean(axis=0).filled(0), known.std(axis=0).filled(0), np.ma.getmaskarray(known)
