"""A client for the command line."""

import logging
from typing import Any

import dask
from distributed import Client

LOCAL = "local"
SECONDS_TO_CONNECT = 10
_LOCAL_SETTINGS = {
    # By Dask's defaults, a worker hands each freed array back to the system, and pays to get the next one's memory.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 256 * 2**20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 * 2**20,
    "distributed.worker.profile.enabled": False,  # only the dashboard shows it
}


def connect(address: str) -> Client:
    """Connect to a scheduler, or to a `local_cluster`."""
    return local_cluster() if address == LOCAL else Client(address, timeout=SECONDS_TO_CONNECT)


def local_cluster(**options: Any) -> Client:
    """Start a worker process for each core, which only this machine can reach."""
    with dask.config.set(_LOCAL_SETTINGS):
        return Client(
            host="127.0.0.1", threads_per_worker=1, dashboard_address=None, silence_logs=logging.ERROR, **options
        )
