"""A faster applier with the signature of Snorkel's."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from snorkel.labeling import LabelingFunction
from snorkel.labeling.apply.core import ApplierMetadata
from tqdm import tqdm

from lfkit.arrays import Ints
from lfkit.errors import InputError, RuleError
from lfkit.rules.apply import distinct_rules, fire_columns
from lfkit.rules.items import Items
from lfkit.rules.labels import ABSTAIN
from lfkit.rules.row_wise import RowSource, call_rules
from lfkit.rules.rule import ColumnRule


class PandasLFApplier:
    """Apply labeling functions to a frame, as ``snorkel.labeling.PandasLFApplier`` does.

    Parameters
    ----------
    lfs
        Snorkel's labeling functions, or lfkit's rules. Column-wise rules run on whole columns.
    n_jobs
        How many processes call the other functions; -1 for one per core.

    Examples
    --------
    >>> from snorkel.labeling import labeling_function
    >>> @labeling_function()
    ... def is_big(x):
    ...     return 1 if x.number > 42 else -1
    >>> PandasLFApplier([is_big]).apply(pd.DataFrame({"number": [10, 100]}), progress_bar=False).tolist()
    [[-1], [1]]
    """

    def __init__(self, lfs: Sequence[LabelingFunction], n_jobs: int = 1) -> None:
        self.lfs = list(lfs)
        self.n_jobs = n_jobs
        if len(distinct_rules(self.lfs)) < len(self.lfs):
            repeated, _ = Counter(lf.name for lf in self.lfs).most_common(1)[0]
            raise InputError(f"the labeling function {repeated!r} is listed twice; list it once")

    def __repr__(self) -> str:
        return f"{type(self).__name__}, LFs: {[lf.name for lf in self.lfs]}"

    def apply(
        self,
        df: pd.DataFrame,
        progress_bar: bool = True,
        fault_tolerant: bool = False,
        return_meta: bool = False,
        *,
        n_jobs: int | None = None,
    ) -> Ints | tuple[Ints, ApplierMetadata]:
        """Return the label matrix, with the frame's rows in their order.

        With ``fault_tolerant``, a function that fails abstains; ``return_meta`` adds the count of such faults.
        """
        if not df.columns.is_unique:
            raise InputError(f"the frame has two columns named {df.columns[df.columns.duplicated()][0]!r}; rename one")
        try:
            firings = fire_columns([lf for lf in self.lfs if isinstance(lf, ColumnRule)], Items(df, len(df)))
        except RuleError:
            if not fault_tolerant:
                raise
            firings = {}  # row by row, only the rows at fault abstain
        matrix = np.full((len(df), len(self.lfs)), ABSTAIN, np.int64)
        places = {lf.name: place for place, lf in enumerate(self.lfs)}
        for name, firing in firings.items():
            matrix[firing.items, places.pop(name)] = firing.labels

        columns = list(places.values())
        row_wise = [self.lfs[place] for place in columns]
        counts: Counter[str] = Counter()
        blocks = call_rules(row_wise, _as_in_pandas(df), n_jobs=n_jobs or self.n_jobs, tolerant=fault_tolerant)
        with tqdm(total=len(df), disable=not (progress_bar and row_wise)) as progress:
            for start, returned, faults in blocks:
                if faults and not fault_tolerant:
                    rule, row, error = faults[0]
                    error.add_note(f"in the labeling function {row_wise[rule].name!r}, on row {row}")
                    raise error
                counts.update(row_wise[fault.rule].name for fault in faults)
                matrix[start : start + len(returned), columns] = np.where(returned >= 0, returned, ABSTAIN)
                progress.update(len(returned))
        return (matrix, ApplierMetadata(counts)) if return_meta else matrix


def _as_in_pandas(frame: pd.DataFrame) -> RowSource:
    """Give rows the values that ``DataFrame.apply`` gives them, in the one type that holds every column."""
    dtype = frame.iloc[0].dtype if len(frame) else np.dtype(object)
    return RowSource(dict.fromkeys(frame.columns), frame.__getitem__, frame.index, partial(_values, dtype), dtype)


def _values(dtype: Any, column: pd.Series) -> list[Any]:
    converted = column.astype(dtype)
    is_plain = isinstance(dtype, np.dtype) and dtype.kind not in "mM"
    return list(converted.to_numpy() if is_plain else converted.array)
