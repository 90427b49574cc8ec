"""The page's contents for a table of votes, whose sources stand for rules."""

import numpy as np
import polars as pl
from scipy import sparse

from lfkit.crowd.questions import Card, ItemQuestion
from lfkit.engine.combining import Combiner
from lfkit.extraction.extractor import read_columns
from lfkit.report.contents import Contents
from lfkit.report.decided import DecidedItems, Voter
from lfkit.report.decisions import decisions_of
from lfkit.report.tasks import classified
from lfkit.report.truth import judge_classes
from lfkit.rules.votes import Votes
from lfkit.tables.reading import Source


def of_combiner(combiner: Combiner, truth: Source | None) -> Contents:
    result = read_columns(combiner.labels_, "result", ["item", "label"])
    cast = read_columns(combiner.votes_, "votes", ["item", "source", "label"])
    classes, sources = pl.concat([cast["label"], result["label"]]).unique().sort(), cast["source"].unique().sort()
    item, source, label = (
        cast[name].cast(pl.Enum(values)).to_physical().to_numpy().astype(int)
        for name, values in {"item": result["item"], "source": sources, "label": classes}.items()
    )
    matrix = sparse.csc_array((1 + label.astype(np.int16), (item, source)), shape=(result.height, len(sources)))
    decided = result["label"].cast(pl.Enum(classes)).to_physical().to_numpy().astype(int)

    def question(at: int) -> ItemQuestion:
        counts = cast.filter(item == at)["label"].value_counts().sort("count", "label", descending=[True, False])
        votes = ", ".join(f"{count} for “{label}”" for label, count in counts.rows())
        return ItemQuestion("", Card((result["item"][at],), ({"votes": votes or "none"},)))

    subject = DecidedItems(
        noun="items",
        keys=result.select("item"),
        classes=classes.to_list(),
        scores=combiner.labels_["probability"].to_numpy(),
        decided=decided,
        cut=None,
        voters=[Voter(name, "", "source") for name in sources],
        votes=Votes(matrix, np.ones(matrix.nnz, np.float32), len(classes)),
        unforced=decided,
        question=question,
        explain=lambda at: combiner.explain(result["item"][at]),
    )
    verdict = None
    if truth is not None:
        verdict = judge_classes(subject, read_columns(truth, "truth", ["item", "label"]).drop_nulls())
    counts = cast.group_by("item").agg(pl.col("label").n_unique())["label"]
    facts = {"Votes agree": f"on {(counts == 1).sum():,} items", "Votes conflict": f"on {(counts > 1).sum():,} items"}
    figures = {"items": result.height, "sources": len(sources), "votes": cast.height}
    return classified("Votes combined", figures, subject, decisions_of(subject, facts), verdict)
