"""`lfkit.matching.scoring.scorer`, with each part's pairs judged where they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from dask.delayed import Delayed

from lfkit.arrays import Floats, Ints
from lfkit.distributed.exchange import TO, constant, exchange, task
from lfkit.distributed.parts import Parts, part_of
from lfkit.matching.comparing.features import competition
from lfkit.matching.pairs import Pairs, pair_keys, renumbered
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.matching.scoring.scorer import Scorer
from lfkit.parallel import without_blas_threads
from lfkit.tables.table import Table

_SIDES = ("left", "right")
_SCORED = pl.Schema({TO: pl.Int32, "first": pl.Int32, "second": pl.Int32, "score": pl.Float32})
_RANKED = pl.Schema({TO: pl.Int32, "side": pl.Int32, "pair": pl.Int64, "rank": pl.Float32, "margin": pl.Float32})


def score(parts: Parts, pairs: Sequence[Delayed], scorer: Scorer, profile: Delayed) -> list[Delayed]:
    """Return each part's links."""
    sent, tables = constant(replace(scorer, n_jobs=1)), parts.with_records(pairs)
    ranks: Sequence[Delayed | None] = [None] * len(parts)
    if scorer.ranked:
        tables = parts.keep(tables)
        scored = [task(_scores, *own, sent, profile, parts.starts) for own in zip(pairs, tables, strict=True)]
        rivals = exchange(scored, len(parts), _SCORED)
        ranked = [task(_rank, own, part, parts.starts) for part, own in enumerate(rivals)]
        ranks = exchange(ranked, len(parts), _RANKED)
    return [task(_judge, *own, sent, profile) for own in zip(pairs, tables, ranks, strict=True)]


@without_blas_threads
def _scores(pairs: Pairs, tables: list[Table], scorer: Scorer, profile: Profile, starts: Ints) -> pl.DataFrame:
    """Send each pair's score to the parts of both its records."""
    scores = scorer.scores(Records.in_order(tables, profile), renumbered(pairs)[1])
    scored = pl.DataFrame({"first": pairs[0], "second": pairs[1], "score": scores})
    own, other = (part_of(side, starts) for side in pairs)
    return pl.concat([scored.with_columns(to=own), scored.with_columns(to=other).filter(own != other)])


def _rank(rivals: pl.DataFrame, part: int, starts: Ints) -> pl.DataFrame:
    """Rank each pair at those of its records that are this part's, whose rivals are all here."""
    pairs = rivals["first"].to_numpy(), rivals["second"].to_numpy()
    ranks = competition(*renumbered(pairs)[1], rivals["score"].to_numpy())
    back = pl.DataFrame({TO: part_of(pairs[0], starts), "pair": pair_keys(*pairs)})
    return pl.concat(
        back.with_columns(side=at, rank=ranks[f"rank_on_{side}"], margin=ranks[f"margin_on_{side}"]).filter(
            part_of(pairs[at], starts) == part
        )
        for at, side in enumerate(_SIDES)
    )


@without_blas_threads
def _judge(pairs: Pairs, tables: list[Table], ranked: pl.DataFrame | None, scorer: Scorer, profile: Profile) -> Links:
    ranks: dict[str, Floats] = {}
    if ranked is not None:
        for name in ("rank", "margin"):
            by_side = np.split(ranked.sort("side", "pair")[name].to_numpy(), len(_SIDES))
            ranks |= {f"{name}_on_{side}": values for side, values in zip(_SIDES, by_side, strict=True)}
    links = scorer(Records.in_order(tables, profile), renumbered(pairs)[1], ranks)
    return replace(links, first=pairs[0], second=pairs[1])
