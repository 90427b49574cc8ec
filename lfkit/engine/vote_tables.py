"""Tables of votes and of labels, and a simulated person who knows the latter."""

import polars as pl

from lfkit.arrays import Ints
from lfkit.crowd.oracle import Oracle
from lfkit.crowd.questions import ItemQuestion
from lfkit.errors import InputError
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import require_column


class LabelOracle(Oracle):
    """A simulated person who knows a table of ``item`` and ``label``.

    Examples
    --------
    >>> import pandas as pd
    >>> LabelOracle(pd.DataFrame({"item": [7], "label": ["cat"]})).labels
    {'7': 'cat'}
    """

    def __init__(self, truth: Source, *, error: float = 0.0, random_state: int = 0) -> None:
        super().__init__(self._look_up, error=error, random_state=random_state)
        self.labels: dict[str, str] = dict(read_labels(truth, "truth").rows())

    def _look_up(self, question: ItemQuestion) -> tuple[str, None]:
        (item,) = question.card.key
        if (label := self.labels.get(item)) not in question.choices:
            raise InputError(f"the truth must give the item {item!r} one of the labels voted; it has {label!r}")
        return str(label), None


def read_labels(source: Source, table: str) -> pl.DataFrame:
    """Return each ``item`` and its ``label`` as text, without the blank labels."""
    frame = read_frame(source)
    columns = {name: as_text(frame[require_column(frame, name, table=table)]) for name in ("item", "label")}
    known = pl.DataFrame(columns).drop_nulls().unique(maintain_order=True)
    for item in known["item"].filter(known["item"].is_duplicated()).head(1):
        raise InputError(f"table {table!r} gives the item {item!r} two different labels; keep one")
    return known


def read_votes(votes: Source) -> tuple[pl.Series, pl.DataFrame]:
    """Return the items, and the votes that are not blank."""
    frame = read_frame(votes)
    columns = {name: pl.col(require_column(frame, name, table="votes")) for name in ("item", "source", "label")}
    frame = frame.select(**columns).unique(maintain_order=True)
    cast = frame.drop_nulls("label")
    if frame["item"].has_nulls() or cast["source"].has_nulls():
        raise InputError("a vote has a blank item or source; fill it in, or drop the row")
    for item, source, _ in cast.filter(cast.select("item", "source").is_duplicated()).head(1).rows():
        raise InputError(f"source {source!r} gives item {item!r} two different labels; keep one")
    return frame["item"].unique(maintain_order=True), cast


def places_of(values: pl.Series, distinct: pl.Series) -> Ints:
    """Return where each value is among the distinct ones, or -1. A file's "1" is a frame's 1."""
    if values.dtype != distinct.dtype:
        values, distinct = as_text(values), as_text(distinct)
    found = values.to_frame("value").join(
        distinct.to_frame("value").with_row_index(), "value", "left", maintain_order="left"
    )
    return found["index"].cast(pl.Int32).fill_null(-1).to_numpy()
