"""Records' whole texts, as sets of tokens and as codes."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from lfkit.arrays import Ints
from lfkit.matching.profile import Profile
from lfkit.parallel import in_chunks
from lfkit.similarity.codes import Codes
from lfkit.similarity.hashing import Strings
from lfkit.similarity.tokens import TokenSets, Vocabulary

RECORDS_AT_ONCE = 25_000


class Texts:
    """The texts of some ``records``, by their places among those. ``text`` and ``spaced`` are those of `Records`."""

    def __init__(
        self, profile: Profile, text: Callable[..., pl.Series], spaced: Callable[[Ints], Strings], records: Ints
    ) -> None:
        self.profile, self.text, self.spaced, self.records = profile, text, spaced, records

    @cached_property
    def words(self) -> TokenSets:
        return self._sets(self.profile.words)

    @cached_property
    def tokens(self) -> TokenSets:
        """The words, and the letter triples too where there is prose or little else."""
        return self._sets(self.profile.tokens) if self.profile.tokens.triples else self.words

    @cached_property
    def codes(self) -> Codes:
        assert self.profile.codes is not None, "only prose has codes"
        return Codes(self.text(self.records, for_codes=True), self.text(self.records, whole=True), self.profile.codes)

    def _sets(self, vocabulary: Vocabulary) -> TokenSets:
        def of_part(part: slice) -> TokenSets:
            return vocabulary.sets(self.spaced(self.records[part]))

        return TokenSets.joined(in_chunks(of_part, len(self.records), RECORDS_AT_ONCE))
