"""`lfkit.matching.scoring.scorer`, with each part's pairs judged where they are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from dask.delayed import Delayed

from lfkit.arrays import Floats, Ints
from lfkit.distributed.digests import Digest, Glance
from lfkit.distributed.exchange import Arrivals, Parcels, exchange, opened
from lfkit.distributed.parts import Parts, part_of, to_owners
from lfkit.distributed.tasks import constant, task
from lfkit.matching.comparing.features import competition
from lfkit.matching.pairs import Pairs, pair_keys, renumbered, subset
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.matching.scoring.scorer import Scorer
from lfkit.matching.scoring.screen import Screen
from lfkit.parallel import without_blas_threads
from lfkit.tables.table import Table

_SIDES = ("left", "right")


def score(
    parts: Parts, pairs: Sequence[Delayed], scorer: Scorer, profile: Delayed, digests: Sequence[Delayed]
) -> list[Delayed]:
    """Return each part's links."""
    if scorer.screen is None or scorer.ranked:
        return _in_full(parts, pairs, scorer, profile)
    # Sketches settle most pairs, whose records then need not travel. Ranking would read those too.
    screen, sketches = constant(scorer.screen), parts.brought(_records_of(pairs), digests, _sketches_at)
    odds = [task(_screen, *own, screen, profile) for own in zip(pairs, sketches, strict=True)]
    passing = [task(_passing, *own) for own in zip(pairs, odds, strict=True)]
    judged = _in_full(parts, passing, scorer.unscreened(), profile)
    return [task(Links.among, *own) for own in zip(judged, pairs, odds, strict=True)]


def _records_of(pairs: Sequence[Delayed]) -> list[Delayed]:
    return [task(_records, own) for own in pairs]


def _records(pairs: Pairs) -> Ints:
    return renumbered(pairs)[0]


def _sketches_at(digest: Digest, rows: Ints) -> list[Ints]:
    return [one.take(rows, axis=0) for one in digest.sketches]


def _screen(pairs: Pairs, sketches: Arrivals, screen: Screen, profile: Profile) -> Floats:
    of_columns, bits, leads = opened(sketches)
    return screen.odds(Glance(profile, of_columns, (bits, leads)), renumbered(pairs)[1])


def _passing(pairs: Pairs, odds: Floats) -> Pairs:
    return subset(pairs, np.isnan(odds))


def _in_full(parts: Parts, pairs: Sequence[Delayed], scorer: Scorer, profile: Delayed) -> list[Delayed]:
    sent, tables = constant(replace(scorer, n_jobs=1)), parts.tables_for(_records_of(pairs))
    ranks: Sequence[Delayed | None] = [None] * len(parts)
    if scorer.ranked:
        scored = [task(_scores, *own, sent, profile, parts.starts) for own in zip(pairs, tables, strict=True)]
        ranked = [task(_rank, own, part, parts.starts) for part, own in enumerate(exchange(scored, len(parts)))]
        ranks = exchange(ranked, len(parts))
    return [task(_judge, *own, sent, profile) for own in zip(pairs, tables, ranks, strict=True)]


@without_blas_threads
def _scores(pairs: Pairs, tables: list[Table], scorer: Scorer, profile: Profile, starts: Ints) -> Parcels:
    """Send each pair's score to the parts of both its records."""
    scores = scorer.scores(Records.in_order(tables, profile), renumbered(pairs)[1])
    apart = part_of(pairs[0], starts) != part_of(pairs[1], starts)
    columns = (np.append(one, one[apart]) for one in (*pairs, scores))
    return to_owners(np.append(pairs[0], pairs[1][apart]), starts, *columns)


def _rank(rivals: Arrivals, part: int, starts: Ints) -> Parcels:
    """Rank each pair at those of its records that are this part's, whose rivals are all here, and send that back."""
    first, second, scores = opened(rivals)
    ranks = competition(*renumbered((first, second))[1], scores)
    sides, rows = np.nonzero(part_of(np.stack([first, second]), starts) == part)
    columns = (np.stack([ranks[f"{name}_on_{side}"] for side in _SIDES])[sides, rows] for name in ("rank", "margin"))
    return to_owners(first[rows], starts, sides.astype(np.int8), pair_keys(first, second)[rows], *columns)


def _ranks(arrivals: Arrivals) -> Mapping[str, Floats]:
    """Return what `_rank` sent, in the order of the pairs."""
    sides, keys, *columns = opened(arrivals)
    by_side = np.split(np.lexsort((keys, sides)), len(_SIDES))
    return {
        f"{name}_on_{side}": column[rows]
        for name, column in zip(("rank", "margin"), columns, strict=True)
        for side, rows in zip(_SIDES, by_side, strict=True)
    }


@without_blas_threads
def _judge(pairs: Pairs, tables: list[Table], ranked: Arrivals | None, scorer: Scorer, profile: Profile) -> Links:
    links = scorer(Records.in_order(tables, profile), renumbered(pairs)[1], {} if ranked is None else _ranks(ranked))
    return replace(links, first=pairs[0], second=pairs[1])
