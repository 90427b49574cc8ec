"""A client for the command line."""

import logging

from distributed import Client

LOCAL = "local"
SECONDS_TO_CONNECT = 10


def connect(address: str) -> Client:
    """Connect to a scheduler, or start a worker process for each core, which only this machine can reach."""
    if address != LOCAL:
        return Client(address, timeout=SECONDS_TO_CONNECT)
    return Client(host="127.0.0.1", threads_per_worker=1, dashboard_address=None, silence_logs=logging.ERROR)
