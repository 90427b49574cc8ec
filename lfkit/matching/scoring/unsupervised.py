"""The threshold matcher, which needs neither rules nor labels: a weighted average of similarities, and a cut."""

import copy
from typing import Self

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching import constants as k
from lfkit.matching.comparing.features import compare
from lfkit.matching.knowledge.known import UNRELATED
from lfkit.matching.pairs import Pairs, best_of
from lfkit.matching.profiling.dependence import implications
from lfkit.matching.profiling.probe import naming_column
from lfkit.matching.profiling.profile import Features
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.scoring.distinctions import Distinctions
from lfkit.matching.scoring.namesakes import Namesakes
from lfkit.matching.scoring.rivals import Rivals
from lfkit.parallel import in_chunks
from lfkit.similarity.measures import IN_DOUBT
from lfkit.tables.kinds import Kind

SCORE = "score"


class UnsupervisedMatcher:
    """Score pairs from 0 to 1, by the share of their evidence that speaks for a match.

    Weights are in nats. An agreement weighs as much as its value is rare, a disagreement as much as the column is
    steady among matches, and a column that another implies counts once. In a large table some pairs agree by luck, so
    that much weight always stands against a match. Running text is also judged as a whole.
    """

    compare = staticmethod(compare)
    one_table_ = False

    def fit_score(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        scores = self._fit_likeness(records, first, second, features)
        self.distinctions_ = Distinctions(records.profile, features, scores)
        self.namesakes_ = Namesakes(records, (first, second), features, scores)
        return self._lowered(records, (first, second), features, scores)

    def _fit_likeness(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        self._weigh_columns(records)
        self._weigh_luck(records)
        self.naming_, self.rival_words_ = naming_column(records.profile.column_stats, records.profile.worths), 0.0
        # Where unrelated names read alike, whole texts must be that much more so.
        named = records.profile.worths.get(self.naming_ or "")
        is_text = f"no_rival_words_{self.naming_}" in features
        self.text_cut_ = k.TEXT_CUT + (1 - k.TEXT_CUT) * (
            named.low - k.AGREEMENT["text"][0] if named and is_text else 0
        )
        scores = self._likeness(records, first, second, features)
        if not records.has_prose or not is_text:
            return scores
        # Where a name is most of a record and matches repeat it nearly word for word, a swapped word is no slip.
        best = best_of(np.append(first, second), np.tile(scores, 2))
        alike = features[f"similarity_{self.naming_}"]
        likely = (alike > k.CUT) & (records.one_table | (scores >= np.maximum(best[first], best[second])))
        verbatim = (alike[likely] > k.NEARLY_VERBATIM).sum() / (likely.sum() + 1)
        self.rival_words_ = k.RIVAL_WORDS * float(ramp(verbatim, *k.VERBATIM)) / len(records.fields)
        return self._likeness(records, first, second, features)

    def fit_cut(self, records: Records, pairs: Pairs, features: Features, given: PartnerLimit | None) -> PartnerLimit:
        """Learn the cut from the scores of rival candidates. Return the ``given`` limit on partners, or an estimate."""
        rivals = Rivals(records, pairs, features[SCORE], features)
        partner_limit = given or rivals.partner_limit()
        # Pairs that a telling detail keeps apart must not draw the cut down to themselves, however clearly they lead.
        is_parted = self.distinctions_.lowered(np.ones(len(pairs[0]), np.float32), features) < 0.5
        floor = k.ABOVE_PARTED * float(features[SCORE][is_parted].max(initial=0))
        self.cut_ = max(rivals.cut(partner_limit), min(floor, k.CUT))
        return partner_limit

    def without_examples(self) -> Self:
        """Return the matcher for records that come after one table with hardly any duplicates.

        Their being rare there says nothing of later records, and no match has shown which columns may differ.
        """
        if not self.one_table_ or self.cut_ <= k.NEW_RECORDS_CUT:
            return self
        lenient = copy.copy(self)
        lenient.cut_, lenient.penalties_ = k.NEW_RECORDS_CUT, self.penalties_ * self.unproven_
        return lenient

    def odds(self, scores: Floats) -> Floats:
        return np.asarray(k.STEEPNESS * (scores - self.cut_), np.float32)

    def score(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        return self._lowered(records, (first, second), features, self._likeness(records, first, second, features))

    def _lowered(self, records: Records, pairs: Pairs, features: Features, scores: Floats) -> Floats:
        told_apart = self.namesakes_.lowered(records, pairs, features, scores)
        return np.minimum(told_apart, self.distinctions_.lowered(scores, features))

    def _likeness(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        def of_chunk(chunk: slice) -> Floats:
            agreements = records.profile.agreements(features, chunk, len(first[chunk]))
            support, against = self._weigh(records, first[chunk], second[chunk], agreements)
            score = support / (support + against + self.luck_)
            return self._with_text(records, score, features, chunk) if records.has_prose else score

        return np.concatenate(in_chunks(of_chunk, len(first), 30_000), dtype=np.float32)

    def _weigh_columns(self, records: Records) -> None:
        fields, worths = list(records.fields.values()), list(records.profile.worths.values())
        steadiness = np.array([worth.steadiness for worth in worths])
        steady = ramp(steadiness / steadiness.max(initial=1e-9), *k.STEADINESS)
        self.relevance_ = ramp(np.array([worth.relevance for worth in worths]), 0, k.RELEVANT)
        # A name always counts, or households without duplicates would seem to be full of them.
        is_name = np.array([field.stats.is_open_name and field.stats.chance < 0.1 for field in fields], bool)
        is_personal = is_name | np.array([field.stats.is_lifelong for field in fields], bool)
        # So does what a shop is called, where nothing else tells it from its neighbours.
        titles = {
            name: one for name, one in records.profile.column_stats.items() if one.naming and one.subject != "address"
        }
        if not is_personal.any() and (title := naming_column(titles, records.profile.worths)):
            is_personal[list(records.fields).index(title)] = True
        self.relevance_[is_personal] = steady[is_personal] = 1
        self.implications_ = implications(fields, worths, steady > 0.5)
        implied = np.isin(range(len(fields)), [general for _, general, sure in self.implications_ if sure > 0.5])
        weights = np.where(is_name & ~implied & implied.any(), k.OWN_NAME, steady)
        chances = np.array([field.stats.chance for field in fields])
        self.penalties_ = np.minimum(k.DISAGREEMENT, -k.DISAGREEMENT_SLOPE * np.log(chances)) * weights
        is_stamp = np.array([field.stats.is_stamp for field in fields], bool)
        self.one_table_, self.unproven_ = records.one_table, np.where(is_personal, 1, k.UNPROVEN * ~is_stamp)
        # The columns in which another value means another thing, however alike the texts are.
        self.decisive_: dict[str, float] = {}
        for (name, field), worth, own in zip(records.fields.items(), worths, steady, strict=True):
            # The years or codes of look-alikes are often near and yet not equal, which is no reason to forgive that.
            telling = max(own, float(ramp(worth.relevance, k.RELEVANT / 2, k.RELEVANT)))
            if field.stats.is_year:
                self.decisive_[name] = k.OTHER_NUMBER * telling
            elif field.kind == Kind.CODE and field.stats.chance < 0.01:
                self.decisive_[name] = k.OTHER_CODE * telling
            elif field.stats.is_discrete or (field.kind in (Kind.CODE, Kind.NAME) and not field.stats.is_open_name):
                # A count, a date or a category may be part of what a thing is, or change from day to day.
                self.decisive_[name] = k.OTHER_NUMBER * float(ramp(worth.exactness, *k.EXACTNESS))

    def _weigh_luck(self, records: Records) -> None:
        some = np.arange(0, records.size, records.size // 2_000 + 1)
        # A column that always counts is steady among matches, even if the anchors were only households.
        typical = [
            np.where(field.codes[some] < 0, np.nan, max(worth.steadiness, k.USUAL_STEADINESS * field.stats.is_personal))
            for field, worth in zip(records.fields.values(), records.profile.worths.values(), strict=True)
        ]

        def luck() -> float:
            # Where the columns hold little evidence at all, a typical match must still have enough.
            available = self._weigh(records, some, some, np.reshape(typical, (len(typical), len(some))))[0]
            share = k.LUCK_SHARE * available.sum() / max(len(some), 1)
            return float(max(min(k.LUCK * np.log(records.profile.population + 1), share), 0.1))

        self.caps_ = np.full(len(records.fields), np.inf)
        # What non-matches often share, as a household does its address, can offset luck and no more.
        self.caps_[[specific for specific, _, sure in self.implications_ if sure > k.IMPLIES]] = luck()
        self.luck_ = luck()

    def _weigh(self, records: Records, first: Ints, second: Ints, agreements: Floats) -> tuple[Floats, Floats]:
        """Return the weight for each pair and the weight against it."""
        agreed, differed = np.fmax(agreements, 0), np.fmax(1 - agreements, 0)
        support, against = agreed.copy(), differed.copy()
        for specific, general, strength in self.implications_:
            support[general] *= 1 - strength * agreed[specific]
            against[specific] *= 1 - strength * differed[general]
        for row, field, cap in zip(support, records.fields.values(), self.caps_, strict=True):
            row *= np.minimum(field.surprise(first, second), cap)
        # Values that every record has are no surprise, and yet identical records must match.
        return self.relevance_ @ support + 0.5 * agreed.sum(axis=0) / max(len(agreed), 1), self.penalties_ @ against

    def _with_text(self, records: Records, score: Floats, features: Features, pairs: slice) -> Floats:
        prose, cosine = records.profile.prose, np.nan_to_num(features["text_cosine"][pairs])
        if len(records.fields) == 1 and f"{UNRELATED}_{self.naming_}" in features:
            # The name is the whole text, and its kind knows it in more forms than the cosine does.
            cosine = np.fmax(cosine, features[f"similarity_{self.naming_}"][pairs])
        text = np.interp(cosine, [0, self.text_cut_, 1], [0, 0.5, 1])
        share = prose * (1 - k.COLUMN_SHARE * (len(records.fields) > 1))
        score = (1 - share) * score + share * text
        # Variants of one product or paper read alike, and differ in a code or a year.
        rival = np.nan_to_num(1 - features["no_rival_codes"][pairs])
        for name, weight in self.decisive_.items():
            similarity = features[f"similarity_{name}"][pairs]
            rival = np.maximum(rival, np.float32(weight) * ((similarity < 0.99) & (similarity != IN_DOUBT)))
        if self.rival_words_:
            rival = np.fmax(rival, self.rival_words_ * (1 - features[f"no_rival_words_{self.naming_}"][pairs]))
        shared = np.nan_to_num(features["shared_code"][pairs])
        by_codes = k.SHARED_CODE * shared * (1 - score) - k.RIVAL_CODES * rival * score
        return np.asarray(score + min(2 * prose, 1) * by_codes)
