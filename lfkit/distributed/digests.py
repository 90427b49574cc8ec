"""What the workers keep of the encoded records, so that only those of doubtful pairs are encoded again."""

from typing import NamedTuple

import numpy as np

from lfkit.arrays import Ints
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records


class Digest(NamedTuple):
    """A part's `Records.prints`, and all that a `Glance` needs: its `Records.sketches` and `Records.text_sketches`."""

    prints: Ints
    sketches: tuple[Ints, ...]

    @classmethod
    def of(cls, records: Records) -> "Digest":
        unread = np.empty((records.size, 0), np.uint64)
        texts = records.text_sketches if records.profile.tokens.triples else (unread, unread)
        return cls(records.prints, (records.sketches, *texts))


class Glance(NamedTuple):
    """Some records, as far as the screen reads them."""

    profile: Profile
    sketches: Ints
    text_sketches: tuple[Ints, Ints]
