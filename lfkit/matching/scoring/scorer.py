"""Judge any pairs by a finished fit, in chunks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lfkit.arrays import Floats
from lfkit.engine.chain import LABEL_MODEL, last
from lfkit.engine.learner import RuleLearner
from lfkit.engine.model import Model
from lfkit.engine.settling import is_hard
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.blocking.candidates import has_automatic, new_pairs
from lfkit.matching.blocking.ruled import with_ruled_pairs
from lfkit.matching.comparing.features import COMPETITION, competition
from lfkit.matching.pairs import Pairs, subset
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.matching.scoring.screen import Screen
from lfkit.matching.scoring.unsupervised import SCORE
from lfkit.matching.scoring.written import WRITTEN
from lfkit.matching.task import Featurizer, PairTask
from lfkit.matching.voting.label_model import PairLabelModel
from lfkit.parallel import in_chunks
from lfkit.rules.labels import MATCH
from lfkit.rules.rule import ColumnRule

PAIRS_AT_ONCE = 20_000
FEWEST_MATCHES, FEWEST_SHARE = 10, 0.005  # the share is of the records


@dataclass(frozen=True, eq=False)
class Scorer:
    """``ranked`` says whether anything reads a pair's place among its rivals, which takes a pass of its own."""

    featurizer: Featurizer
    model: Model
    ranked: bool
    n_jobs: int | None
    screen: Screen | None
    knows_matches: bool

    @classmethod
    def of(cls, task: PairTask, learner: RuleLearner) -> Self:
        sampled = not task.records.complete.all()
        model = learner.model_
        # What a rule for one row reads may depend on the row.
        ranked = model.correction is not None or not _all_column_wise(model) or not task.read.isdisjoint(COMPETITION)
        may_screen = sampled and not any(map(is_hard, model.rules))  # which must see every pair
        screen = Screen.fit(task.records, task.pairs, learner) if may_screen else None
        knows_matches = (learner.belief_[:, MATCH] > 0.5).sum() >= max(FEWEST_MATCHES, FEWEST_SHARE * task.records.size)
        return cls(task.featurizer, model, ranked, learner.n_jobs, screen, bool(knows_matches))

    def for_new_records(self) -> Self:
        """After a table without duplicates, the stages that learn from examples would reject even a copy."""
        if self.knows_matches:
            return self
        stages = self.model.chain.stages
        unfitted = {LABEL_MODEL: PairLabelModel([])} if LABEL_MODEL in stages else {}
        chain = replace(
            self.model.chain, stages=unfitted | {name: stages[name] for name in stages if name in ("ensemble", WRITTEN)}
        )
        featurizer = replace(self.featurizer, matcher=self.featurizer.matcher.without_examples())
        return replace(
            self, featurizer=featurizer, model=replace(self.model, chain=chain, correction=None), screen=None
        )

    def unscreened(self) -> Self:
        """For a few pairs, the screen would cost more than it saves, since it sketches every record."""
        return replace(self, screen=None)

    def new_pairs(self, records: Records, blocking: Any) -> Pairs:
        """Return the candidates among records that came after the fit, with those that the rules bring."""
        pairs, model = new_pairs(records, blocking), self.model
        written = [model.rules[at] for at in model.chain.voters if at < model.n_written]
        return with_ruled_pairs(records, pairs, written, self.featurizer) if has_automatic(blocking) else pairs

    def __call__(self, records: Records, pairs: Pairs, ranks: Mapping[str, Floats] | None = None) -> Links:
        """Judge each pair alone. Without ``ranks``, all their rivals must be among the pairs."""
        if ranks is None:
            ranks = competition(*pairs, self.scores(records, pairs)) if self.ranked else {}
        odds = None if self.screen is None else self.screen.odds(records, pairs)
        records.forget_sketches()
        if odds is None:
            return self._judge(records, pairs, ranks)
        passing = np.isnan(odds)
        judged = self._judge(records, subset(pairs, passing), {name: values[passing] for name, values in ranks.items()})
        return judged.among(pairs, odds)

    def _judge(self, records: Records, pairs: Pairs, ranks: Mapping[str, Floats]) -> Links:
        def of_part(part: slice) -> Links:
            own = subset(pairs, part)
            task = self.featurizer.task(records, own, {name: values[part] for name, values in ranks.items()})
            evidence = self.model.gather(task, self.n_jobs)
            labels = np.full(len(task.items), UNKNOWN, np.int8)
            # A fit to no pairs has no stages.
            belief = last(self.model.trace(evidence)) if self.model.chain.stages else task.unsupervised()
            return Links.of(own, belief, labels, self.model.settle(task, evidence))

        records.prepare()
        if _all_column_wise(self.model):
            return Links.joined(in_chunks(of_part, len(pairs[0]), PAIRS_AT_ONCE))
        # A user's function may be unsafe in threads, and would gain nothing from them.
        step = 10 * PAIRS_AT_ONCE
        return Links.joined([of_part(slice(start, start + step)) for start in range(0, max(len(pairs[0]), 1), step)])

    def scores(self, records: Records, pairs: Pairs) -> Floats:
        """Return the unsupervised scores, by which rivals are ranked."""
        records.prepare()
        parts = in_chunks(
            lambda part: self.featurizer.compare(records, subset(pairs, part))[SCORE], len(pairs[0]), PAIRS_AT_ONCE
        )
        return np.concatenate(parts)


def _all_column_wise(model: Model) -> bool:
    return all(isinstance(rule, ColumnRule) for rule in model.rules)
