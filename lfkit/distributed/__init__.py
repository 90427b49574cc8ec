"""Matching on a Dask cluster: the functions of one machine, with Dask's shuffles between them.

The workers read the tables (`sources`) and sort them into parts (`parts`). They find each part's candidate pairs
(`blocking`) and judge them (`scoring`). `matcher` and `discover` ask for that work through a `pool`, while they fit the
models and resolve the links in the user's process.
"""

from lfkit.errors import needing_extra

with needing_extra("dask", "running on a cluster"):
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
