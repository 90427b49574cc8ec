"""Records' whole texts, as sets of tokens and as codes."""

from functools import cached_property

from lfkit.arrays import Ints
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.record_words import RecordWords
from lfkit.parallel import in_chunks
from lfkit.similarity.codes import Codes
from lfkit.similarity.tokens import TokenSets, Vocabulary

RECORDS_AT_ONCE = 25_000


class Texts:
    """The texts of some ``records``, by their places among those."""

    def __init__(self, profile: Profile, record_words: RecordWords, records: Ints) -> None:
        self.profile, self.record_words, self.records = profile, record_words, records

    @cached_property
    def words(self) -> TokenSets:
        return self._sets(self.profile.words)

    @cached_property
    def tokens(self) -> TokenSets:
        """The words, and the letter triples too where there is prose or little else."""
        return self._sets(self.profile.tokens) if self.profile.tokens.triples else self.words

    @cached_property
    def codes(self) -> Codes:
        assert self.profile.codes is not None, "only phrases have codes"
        coded, whole = self.record_words.with_codes(self.records), self.record_words.whole(self.records)
        return Codes(coded, whole, self.profile.codes)

    def _sets(self, vocabulary: Vocabulary) -> TokenSets:
        def of_part(part: slice) -> TokenSets:
            return vocabulary.sets(self.record_words.spaced(self.records[part]))

        return TokenSets.joined(in_chunks(of_part, len(self.records), RECORDS_AT_ONCE))
