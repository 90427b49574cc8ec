"""Pairwise precision, recall and F1 against a complete truth."""

import polars as pl

from lfkit.errors import InputError
from lfkit.tables.frames import as_text
from lfkit.tables.names import name_words
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import find_column, load_table

PAIR, _CLUSTERS = ["left_id", "right_id"], ["id", "cluster"]
_YES, _NO = ["1", "true", "yes", "match"], ["0", "false", "no", "non_match", "-1"]


def evaluate(result: Source, truth: Source) -> dict[str, float]:
    """Compare the pairs that a result holds with the true ones.

    Parameters
    ----------
    result, truth : path or frame
        Each holds either pairs (left_id, right_id) or clusters (id, cluster). Ids are compared as text. With a label
        column, only the pairs labelled 1 count. A record with no cluster is alone. Pairs have a left and a right
        side, unless they are compared with clusters.

    Returns
    -------
    dict
        precision, recall, f1, predicted_pairs and true_pairs. A ratio with no pairs to count is 0.

    Examples
    --------
    >>> pairs = pl.DataFrame({"left_id": [2], "right_id": [1]})
    >>> scores = evaluate(pairs, pl.DataFrame({"id": [1, 2, 3], "cluster": ["a", "a", "a"]}))
    >>> scores["precision"], scores["f1"], scores["true_pairs"]
    (1.0, 0.5, 3)
    """
    correct, predicted, true = _count(read_result(result, "result"), read_result(truth, "truth"))
    return {
        "precision": correct / max(predicted, 1),
        "recall": correct / max(true, 1),
        "f1": 2 * correct / max(predicted + true, 1),
        "predicted_pairs": predicted,
        "true_pairs": true,
    }


def read_result(source: Source, name: str) -> pl.DataFrame:
    frame = read_frame(source)
    if frame.shape == (0, 0):  # an empty JSON Lines file names no columns
        frame = pl.DataFrame(schema=dict.fromkeys(PAIR, pl.String))
    if (pairs := _select(frame, PAIR)) is not None:
        if blank := pairs.height - pairs.drop_nulls().height:
            raise InputError(f"The {name} has {blank:,} pairs with a blank id. Fill them in or remove them.")
        labels = _select(frame, ["label"])
        return (pairs if labels is None else pairs.filter(is_match(labels.to_series(), name))).unique()
    if (clusters := _select(frame, _CLUSTERS)) is not None:
        if (sources := _select(frame, ["source"])) is not None and clusters["id"].is_duplicated().any():
            clusters = clusters.with_columns(id=sources["source"] + ":" + clusters["id"])  # as link names them
        load_table(clusters, name=name)  # refuses blank and repeated ids
        return clusters.drop_nulls()
    if frame.width == 2 and all("id" in name_words(column) for column in frame.columns):  # such as idAbt and idBuy
        return read_result(frame.rename(dict(zip(frame.columns, PAIR, strict=True))), name)
    raise InputError(f"The {name} needs the columns left_id and right_id, or id and cluster. It has {frame.columns}.")


def _select(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame | None:
    found = {name: as_text(frame[column]) for name in names if (column := find_column(frame, name))}
    return pl.DataFrame(found) if len(found) == len(names) else None


def is_match(labels: pl.Series, name: str) -> pl.Series:
    words = labels.str.strip_chars().str.to_lowercase()
    words = words.cast(pl.Float64, strict=False).cast(pl.String).str.strip_suffix(".0").fill_null(words)
    for label in labels.filter(~words.is_in(_YES + _NO)):
        raise InputError(f"There is a label {label!r} in the {name}. Use 1 for a match and 0 for a non-match.")
    return words.is_in(_YES)


def _count(result: pl.DataFrame, truth: pl.DataFrame) -> tuple[int, int, int]:
    """The numbers of correct, predicted and true pairs."""
    if result.columns == truth.columns == PAIR:
        return result.join(truth, on=PAIR).height, result.height, truth.height
    if result.columns == truth.columns:
        both = result.join(truth, on="id")
        return _pairs_within(both), _pairs_within(result), _pairs_within(truth)
    if result.columns == _CLUSTERS:
        correct, true, predicted = _count(truth, result)
        return correct, predicted, true
    pairs = result.select(id=pl.min_horizontal(PAIR), other=pl.max_horizontal(PAIR)).unique()
    pairs = pairs.filter(pl.col("id") != pl.col("other"))
    correct = pairs.join(truth, on="id").join(truth.rename({"id": "other"}), on=["other", "cluster"]).height
    return correct, pairs.height, _pairs_within(truth)


def _pairs_within(clusters: pl.DataFrame) -> int:
    sizes = clusters.group_by(pl.exclude("id")).len()["len"].cast(pl.Int64)
    return int((sizes * (sizes - 1) // 2).sum())
