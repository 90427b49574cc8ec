"""What the page says about the run."""

import math
import time
from dataclasses import dataclass, field
from typing import Literal

GRACE = 10.0  # seconds in which the last answer can still be changed


@dataclass
class Status:
    """The dispatcher's lock guards this too.

    ``sources`` names the files of a pair's two records, ``reason`` says why the questions ended early, and ``outcome``
    what came of them. In the "last call", the run goes on at the ``deadline``.
    """

    sources: tuple[str, ...] = ()
    phase: Literal["asking", "last call", "refitting", "finished", "stopped", "failed"] = "asking"
    reason: str = ""
    outcome: list[str] = field(default_factory=list)
    deadline: float = math.inf

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def start_last_call(self, reason: str, *, timed: bool) -> None:
        self.phase, self.reason = "last call", reason
        self.deadline = time.monotonic() + GRACE if timed else math.inf

    def hold(self) -> None:
        """Put the deadline off, since someone is looking through the answers."""
        self.deadline = max(self.deadline, time.monotonic() + GRACE)

    def end(self, error: BaseException | None) -> None:
        self.phase = "finished" if error is None else "stopped" if isinstance(error, KeyboardInterrupt) else "failed"
        if error is not None:
            self.outcome = [str(error)] if str(error) else []
