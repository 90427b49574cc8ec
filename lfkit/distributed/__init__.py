"""Matching on a Dask cluster: the functions of one machine, with Dask's shuffles between them."""

try:
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    from lfkit.errors import InputError, install_command

    raise InputError(f"running on a cluster needs Dask; install it with: {install_command('dask')}") from error
