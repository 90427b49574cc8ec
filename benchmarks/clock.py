"""Times a group of calls and commands at two sizes, in a folder of its own."""

import tempfile
import time
from contextlib import chdir

import numpy as np
from harness import Cost, print_row, run_lfkit


class Clock:
    """Keeps the cost of each call, by its name. While ``warming``, commands are not run."""

    def __init__(self, warming=False):
        self.warming, self.costs = warming, {}

    def __call__(self, function, *arguments, note="", **keywords):
        bound = getattr(function, "__self__", None)
        owner = "" if bound is None else f"{getattr(bound, '__name__', type(bound).__name__)}."
        wall, cpu = time.perf_counter(), time.process_time()
        result = function(*arguments, **keywords)
        cost = Cost(time.perf_counter() - wall, time.process_time() - cpu, np.nan)
        self.costs[f"`{owner}{function.__name__}` {note}".strip()] = cost
        return result

    def command(self, name, *arguments, note=""):
        if not self.warming:
            self.costs[f"`lfkit {name}` {note}".strip()] = run_lfkit(*name.split(), *arguments)


def files(**frames):
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False)
    return [f"{name}.csv" for name in frames]


def seconds(cost):
    return cost.seconds, cost.cpu_seconds


def costs(group, n, warming=False):
    clock = Clock(warming)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        group(clock, n)
    return clock.costs


def compare(group, n):
    """Print a row for each call that the group makes, with its costs at ``n`` rows and at ten times as many."""
    costs(group, 200, warming=True)
    small, large = costs(group, n), costs(group, 10 * n)
    for name, cost in small.items():
        growth = large[name].cpu_seconds / cost.cpu_seconds
        print_row(name, f"{n:,}", *seconds(cost), *seconds(large[name]), f"{growth:.1f}")
