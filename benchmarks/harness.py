"""What the benchmarks share: the data and scorers beside the checkout, and whole-process measurement."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from functools import cache
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def shared(*parts: str) -> Path:
    """Return a path in the benchmark data, or stop if that is not there."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        sys.exit(f"The benchmarks need ../shared/{'/'.join(parts)} beside the checkout. It is not part of lfkit.")
    return path


def measure(*command: object) -> Cost:
    """Run a command, and return its wall time, CPU time and peak memory."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{output.read().decode()[-2000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def peer_environment(name: str, *packages: str) -> Path:
    """Return the Python of a peer's own environment, which the first call installs in the checkout."""
    folder = Path(__file__).resolve().parents[1] / f".venv-{name}"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *packages], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


@cache
def compile_lfkit() -> None:
    """Keep lfkit's bytecode, as pip does for the peers and for any install that is not editable."""
    compileall.compile_dir(Path(__file__).resolve().parents[1] / "lfkit", quiet=1)


def run_lfkit(*arguments: object) -> Cost:
    compile_lfkit()
    return measure(sys.executable, "-m", "lfkit", *arguments)


def score(data: Path, result: Path, scorer: str = "score_tasks.py") -> dict[str, float]:
    """Score a result file with one of the scorers in ../shared/bench."""
    return json.loads(subprocess.check_output([sys.executable, shared("bench", scorer), data, result]))


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table, with scores to three places."""
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
