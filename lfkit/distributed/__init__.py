"""Matching on a Dask cluster: the functions of one machine, with Dask's shuffles between them."""

try:
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    from lfkit.errors import InputError

    raise InputError("running on a cluster needs Dask; install it with: pip install 'lfkit[dask]'") from error
