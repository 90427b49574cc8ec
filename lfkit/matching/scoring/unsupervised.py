"""The matcher that needs neither rules nor labels: a weighted average of similarities, cut at 0.5."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

from lfkit.arrays import Floats, Ints
from lfkit.learning.odds import ramp
from lfkit.matching.comparing.features import compare
from lfkit.matching.pairs import best_of
from lfkit.matching.profiling.dependence import implications
from lfkit.matching.profiling.fields import Field
from lfkit.matching.profiling.records import Records
from lfkit.parallel import in_chunks
from lfkit.similarity.measures import IN_DOUBT
from lfkit.tables.kinds import Kind

SCORE = "score"
SAMPLE = 50_000
STEEPNESS = 15  # log-odds per unit of score
DISAGREEMENT = 4.6  # in nats: about one match in a hundred flatly disagrees on a column
# The part of the way to 1 that a shared rare code moves a score, and to 0 that rival codes do.
SHARED_CODE, RIVAL_CODES = 0.55, 0.75
# A column with another year or count, or with another code, is like rival codes of this rarity.
OTHER_NUMBER, OTHER_CODE = 0.8, 0.5
UNRELIABLE = 0.7  # all the columns that never agree count together as this much of one that does
OWN_NAME = 1.75  # the factor on a name that nothing else implies, which is what tells a group's members apart

Features = Mapping[str, Floats]


class UnsupervisedMatcher:
    """Score pairs from 0 to 1. A pair above 0.5 is a match, with its distance from 0.5 as the confidence.

    Weights are in nats. An agreement weighs as much as its value is rare, a disagreement a fixed amount,
    and a column that another implies counts once. In a large table some pairs agree by luck, so
    that much weight always stands against a match. Records with prose are half judged by their whole text.
    """

    compare = staticmethod(compare)

    def fit_score(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        closest = self._closest(records, first, second, features["words_cosine"])
        self.scales_ = [
            _scale(field, features[f"similarity_{name}"][closest]) for name, field in records.fields.items()
        ]
        agreements = self._agreements(records, features, closest)
        self._judge_columns(records, agreements)
        self._weigh_luck(records, first[closest], second[closest], agreements)
        scores = self.score(records, first, second, features)
        self._estimate_prior(records, best_of(np.concatenate([first, second]), np.tile(scores, 2), records.size))
        return scores

    def odds(self, scores: Floats) -> Floats:
        """Return the scores as log-odds. Where few records have a partner, a near miss is the likelier reading."""
        return STEEPNESS * (scores - 0.5) + self.prior_odds_

    def score(self, records: Records, first: Ints, second: Ints, features: Features) -> Floats:
        def of_chunk(chunk: slice) -> Floats:
            agreements = self._agreements(records, features, chunk)
            support, against = self._weigh(records, first[chunk], second[chunk], agreements)
            score = support / (support + against + self.luck_)
            return self._with_text(records, score, features, chunk) if records.has_prose else score

        return np.concatenate(in_chunks(of_chunk, len(first), 30_000), dtype=np.float32)

    def _closest(self, records: Records, first: Ints, second: Ints, cosine: Floats) -> Ints:
        """Return the pairs that best show what each column is like among matches. Nearly blank records show little."""
        sample = np.arange(0, len(first), len(first) // SAMPLE + 1)
        weights = records.texts.words.weights
        mean_weight = weights.sum() / (len(weights) + 1) + 1e-9
        fullness = np.minimum(weights[first[sample]], weights[second[sample]]) / mean_weight
        nearness = np.nan_to_num(cosine[sample]) * np.minimum(2 * fullness, 1) - records.spare[second[sample]]
        size = min(int(records.complete[side.start : side.stop].sum()) for side in records.sides)
        wanted = max(min(20, size // 3 + 1), size * len(sample) // (10 * len(first) + 1))
        return sample[np.argsort(-nearness, kind="stable")[:wanted]]

    def _judge_columns(self, records: Records, agreements: Floats) -> None:
        fields = list(records.fields.values())
        counts = (~np.isnan(agreements)).sum(axis=1)
        # A column that never agrees, such as a serial number or the day of entry, says little. A name always
        # counts, or households without duplicates would seem to be full of them.
        reliability = ramp((np.nansum(agreements, axis=1) + 1) / (counts + 1), 0.05, 0.4)
        is_name = np.array([field.kind == Kind.NAME and field.census.chance < 0.1 for field in fields], bool)
        self.implications_ = implications(fields, is_name | (reliability > 0.5), records.spare)
        generals = [general for _, general, strength in self.implications_ if strength > 0.5]
        implied = np.isin(range(len(fields)), generals)
        least = UNRELIABLE / max((~is_name & (reliability < 0.5)).sum(), 2)
        weights = np.where(is_name, np.where(implied | ~implied.any(), 1, OWN_NAME), np.maximum(reliability, least))
        self.penalties_ = np.minimum(DISAGREEMENT, -1.7 * np.log([field.census.chance for field in fields])) * weights
        self._find_decisive(records, agreements, counts, reliability)

    def _find_decisive(self, records: Records, agreements: Floats, counts: Ints, reliability: Floats) -> None:
        """Find the columns in which another value means another thing, however alike the texts are."""
        self.decisive_: dict[str, float] = {}
        for at, (name, field) in enumerate(records.fields.items()):
            if field.census.is_year:
                self.decisive_[name] = OTHER_NUMBER * reliability[at]
            elif field.census.is_discrete:
                # A count or a date may be part of what a thing is, or change from day to day.
                equal = (agreements[at] == 1).sum() / (counts[at] + 5)
                self.decisive_[name] = OTHER_NUMBER * float(ramp(equal, 0.5, 0.8))
            elif field.kind == Kind.CODE and field.census.chance < 0.01:
                self.decisive_[name] = OTHER_CODE * reliability[at] * counts[at] / (counts[at] + 5)

    def _weigh_luck(self, records: Records, first: Ints, second: Ints, agreements: Floats) -> None:
        with_itself = (self.penalties_[:, None] > DISAGREEMENT / 2) + 0 * agreements  # blanks stay NaN

        def luck() -> float:
            # Where the columns hold little evidence at all, full agreement must still be enough. In a table
            # without matches the closest pairs agree on little, and a record's agreement with itself tells more.
            seen = self._weigh(records, first, second, agreements)[0].sum()
            possible = self._weigh(records, first, first, with_itself)[0].sum()
            available = max(seen, 0.7 * possible) / max(len(first), 1)
            return float(max(min(0.6 * np.log(records.profile.population + 1), 0.25 * available), 0.1))

        self.caps_ = np.full(len(records.fields), np.inf)
        # What non-matches often share, as a household does its address, can offset luck and no more.
        self.caps_[[specific for specific, _, strength in self.implications_ if strength > 0.7]] = luck()
        self.luck_ = luck()

    def _estimate_prior(self, records: Records, best_scores: Floats) -> None:
        sides = [
            best_scores[side.start : side.stop][records.complete[side.start : side.stop]] for side in records.sides
        ]
        # Few records are too few to say that matches are rare.
        weight = 1 - 100 / (min(map(len, sides)) + 100)
        self.prior_odds_ = 0.0
        for _ in range(8):
            matched = max(expit(self.odds(side)).sum() / max(len(side), 1) for side in sides)
            self.prior_odds_ = weight * float(logit(np.clip(matched, 0.05, 0.5)))

    def _agreements(self, records: Records, features: Features, pairs: slice | Ints) -> Floats:
        """Return columns by pairs."""
        fields = records.fields
        rows = [
            field.agreement(features[f"similarity_{name}"][pairs] * scale)
            for (name, field), scale in zip(fields.items(), self.scales_, strict=True)
        ]
        return np.array(rows, np.float32).reshape(len(fields), len(features["words_cosine"][pairs]))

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
        return support.sum(axis=0) + 0.5 * agreed.sum(axis=0) / max(len(agreed), 1), self.penalties_ @ against

    def _with_text(self, records: Records, score: Floats, features: Features, pairs: slice) -> Floats:
        text = ramp(np.nan_to_num(features["text_cosine"][pairs]), 0.08, 0.75)
        share = min(len(records.fields), 2) / 4
        score = share * score + (1 - share) * text
        # Variants of one product or paper read alike, and differ in a code or a year.
        rival = np.nan_to_num(1 - features["no_rival_codes"][pairs])
        for name, weight in self.decisive_.items():
            similarity = features[f"similarity_{name}"][pairs]
            rival = np.maximum(rival, np.float32(weight) * ((similarity < 0.99) & (similarity != IN_DOUBT)))
        shared = np.nan_to_num(features["shared_code"][pairs])
        return score + SHARED_CODE * shared * (1 - score) - RIVAL_CODES * rival * score


def _scale(field: Field, among_closest: Floats) -> float:
    """Return the factor that makes a typical match agree on a number which drifts, such as an age or a price."""
    known = among_closest[~np.isnan(among_closest)]
    may_drift = field.kind == Kind.NUMBER and not field.census.is_year and len(known) >= 10
    typical = float(np.median(known)) if may_drift else 1
    steady = (np.abs(known - typical) < 0.06).sum() > 0.4 * len(known)
    return 1 / typical if typical > (0.3 if steady else 0.5) else 1
