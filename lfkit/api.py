"""One call for each main job."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from lfkit.tables.reading import Source, read_ahead

if TYPE_CHECKING:
    from distributed import Client

    from lfkit.longtail.discoverer import Discoverer
    from lfkit.matching.linking import Sources
    from lfkit.matching.matcher import Matcher


def match(
    left: Source, right: Source, *, labels: Source | None = None, client: "Client | None" = None, **options: Any
) -> pd.DataFrame:
    """Return the matching records of two tables, as ``left_id``, ``right_id`` and ``probability``.

    Parameters
    ----------
    left, right
        pandas or polars frames, or paths.
    labels
        Known pairs: ``left_id``, ``right_id`` and a ``label`` of 1 or 0.
    client
        A ``dask.distributed.Client``, whose workers then hold and compare the records.
    **options
        As in `lfkit.Matcher`, such as ``rules``.

    Examples
    --------
    >>> left = pd.DataFrame({"id": ["a", "b"], "title": ["Canon EOS 40D body", "Nikon D80 kit"]})
    >>> right = pd.DataFrame({"id": ["x", "y"], "title": ["Sony Walkman", "canon eos-40d (body)"]})
    >>> match(left, right)[["left_id", "right_id"]].values.tolist()
    [['a', 'y']]
    """
    left, right = (left, right) if client else read_ahead([left, right])
    return matcher_on(client, **options).fit(left, right, labels=labels).matches_


def dedupe(
    table: Source, *, labels: Source | None = None, client: "Client | None" = None, **options: Any
) -> pd.DataFrame:
    """Return ``id`` and ``cluster`` for each row of a table. The parameters are as in `match`.

    Examples
    --------
    >>> born = ["1990-01-31", "1975", "31/1/1990"]
    >>> people = pd.DataFrame({"name": ["Ann Lee", "Bo Chan", "ANN LEE"], "born": born})
    >>> dedupe(people)["cluster"].tolist()
    [0, 1, 0]
    """
    (table,) = [table] if client else read_ahead([table])
    return matcher_on(client, **options).fit(table, labels=labels).clusters_


def link(
    tables: "Sources",
    *,
    id: str | Sequence[str] | None = None,
    labels: Source | None = None,
    client: "Client | None" = None,
    **options: Any,
) -> pd.DataFrame:
    """Return ``source``, ``id`` and ``cluster`` for each row of several tables, each with its own layout.

    ``tables`` and ``id`` are as in `lfkit.stack`, whose columns and ids the rest refer to. That is as in `dedupe`.

    Examples
    --------
    >>> shop = pd.DataFrame({"name": ["Ann Lee", "Bo Chan"], "born": ["1990-01-31", "1975-06-02"]})
    >>> club = pd.DataFrame({"name": ["Lee, Ann"], "born": ["31/1/1990"]})
    >>> link({"shop": shop, "club": club}).values.tolist()
    [['shop', '0', 0], ['shop', '1', 1], ['club', '0', 0]]
    """
    from lfkit.matching.linking import Several, by_source

    return by_source(matcher_on(client, **options).fit(Several(tables, id), labels=labels).result(keep_columns=True))


def discover(
    rows: Source, kb: Source, *, labels: Source | None = None, client: "Client | None" = None, **options: Any
) -> pd.DataFrame:
    """Return ``id``, ``cluster`` and ``kb_id`` for each row of some web tables. A new entity has no ``kb_id``.

    Parameters
    ----------
    rows
        A table of ``label``, ``table`` and properties, or a folder of raw tables.
    kb
        The knowledge base: a table of ``id``, ``label`` and properties, or an RDF file.
    labels
        ``id``, ``cluster`` and ``kb_id`` for any rows whose entity is known.
    client
        A ``dask.distributed.Client``, whose workers then hold and compare the rows and the instances.
    **options
        As in `lfkit.longtail.Discoverer`, such as ``rules``.

    Examples
    --------
    >>> rows = pd.DataFrame({"table": [1, 1, 2], "label": ["Mont Blanc", "Piz Tuf", "PIZ TUF[2]"]})
    >>> discover(rows, pd.DataFrame({"id": ["Q583"], "label": ["Mont Blanc"]})).fillna("new").values.tolist()
    [[0, 0, 'Q583'], [1, 1, 'new'], [2, 1, 'new']]
    """
    return discoverer_on(client, **options).fit(rows, kb, labels=labels).clusters_


def discoverer_on(client: "Client | None", **options: Any) -> "Discoverer":
    if client is None:
        from lfkit.longtail.discoverer import Discoverer

        return Discoverer(**options)
    from lfkit.distributed.discover import ClusterDiscoverer

    return ClusterDiscoverer(client, **options)


def matcher_on(client: "Client | None", **options: Any) -> "Matcher":
    if client is None:
        from lfkit.matching.matcher import Matcher

        return Matcher(**options)
    from lfkit.distributed.matcher import ClusterMatcher

    return ClusterMatcher(client, **options)
