"""A matcher's methods that tell what it decided, and why."""

from typing import Any

import pandas as pd

from lfkit.errors import InputError
from lfkit.matching.incremental.restoring import check_stored
from lfkit.matching.pipeline import Pipeline
from lfkit.matching.resolving.precision import Quality
from lfkit.matching.results import rule_checks, summary
from lfkit.matching.results.explanation import PairExplanation, explain_pair
from lfkit.matching.results.golden import Golden
from lfkit.matching.results.outputs import to_pandas
from lfkit.matching.results.preferences import Prefer
from lfkit.matching.results.review import doubtful
from lfkit.matching.spot_checks import quality_of
from lfkit.matching.task import PairTask
from lfkit.tables.reading import Source


class Results(Pipeline):
    """Outputs, explanations and checks of the rules, none of which changes anything. See `lfkit.Matcher`."""

    def explain(self, *key: object) -> PairExplanation:
        """Explain the decision about a left id and a right id, whether or not they were a candidate pair."""
        if len(key) != 2:
            raise InputError(f"give a left id and a right id; got {key!r}")
        return explain_pair(self._learner(), self.task_, self.outcome_, (str(key[0]), str(key[1])))

    def pairs_frame(self) -> pd.DataFrame:
        """Return the candidate pairs, with all that rules read and with the ``probability`` and ``match`` decided."""
        outcome, task = self._outcome(), self.task_
        if task.records is not outcome.records:
            task = PairTask.of_rivals(outcome.records, outcome.pool.pairs, task.featurizer, outcome.partner_limit)
        match, probability = rule_checks.verdicts(outcome, task.pairs)
        frame = task.items.frame()
        return frame.assign(
            **{name: one for name, one in (("probability", probability), ("match", match)) if name not in frame}
        )

    def result(self, *, keep_columns: bool = False) -> pd.DataFrame:
        """Return `clusters_` for one table or `matches_` for two, and if asked the records' values beside them."""
        return self._outcome().result(keep_columns=keep_columns)

    def entities(self, prefer: Prefer = None) -> pd.DataFrame:
        """Return one golden record for each cluster, or for each group of matched or unmatched records.

        ``prefer`` says which value survives: "newest=COLUMN", a ranking such as "system=crm,web", "reliable=COLUMN" to
        learn how good each source is, or a function that scores the rows of a frame. A dict maps columns to their own
        choices, and in a list each choice breaks the ties of those before it. By default the commonest value wins.
        """
        return self._golden(prefer).entities()

    def lineage(self, prefer: Prefer = None) -> pd.DataFrame:
        """Return each value of `entities` as ``cluster``, ``column`` and ``value``, with its record's ``id``."""
        return self._golden(prefer).lineage()

    def review(self) -> pd.DataFrame:
        """Return the doubtful pairs and their records, most valuable first. With ``label`` filled in, it is labels."""
        return doubtful(self._outcome(), self.threshold_)

    def summary(self) -> str:
        """Say in a few lines what was found, which columns were used, and where the result is doubtful."""
        lines = summary.summary(self._outcome()) + ([] if self.precision is None else [str(self.quality_)])
        return "\n".join([*lines, *(f"Doubt: {doubt}" for doubt in self.doubts_)])

    @property
    def set_aside_(self) -> dict[str, str]:
        return summary.set_aside(self._outcome().records)

    @property
    def placeholders_(self) -> dict[str, list[str]]:
        return summary.placeholders(self._outcome().records)

    @property
    def doubts_(self) -> list[str]:
        state = self._learner().state_
        ignored = (
            f"The rule {state.rules[at].name!r} does not vote, since {why}" for at, why in state.distrusted.items()
        )
        return [*(f"{one}; narrow it, or make it hard." for one in ignored), *summary.doubts(self._outcome())]

    @property
    def matches_(self) -> pd.DataFrame:
        return self._outcome().matches

    @property
    def clusters_(self) -> pd.DataFrame:
        if self._outcome().clusters is None:
            raise AttributeError("two tables have matches_, not clusters_")
        return self.outcome_.result()

    @property
    def quality_(self) -> Quality:
        return quality_of(self._outcome(), self.threshold_, self.precision)

    @property
    def changes_(self) -> pd.DataFrame:
        if self._outcome().clusters is None:
            raise AttributeError("two tables have no clusters, and so no changes_")
        return to_pandas(self.outcome_.changes)

    @property
    def n_candidates_(self) -> int:
        return len(self._outcome().pool)

    def rule_summary(self, truth: Source | None = None) -> pd.DataFrame:
        """Return a row for each rule. A written one is rated by a fit without it, and all by a ``truth`` if given."""
        return rule_checks.honest_summary(super().rule_summary(), self.learner_.state_, truth)

    def rule_errors(self, rule: Any) -> pd.DataFrame:
        """Return the pairs on which a rule, or the rule of this name, is probably wrong, with both records."""
        return rule_checks.rule_errors(self._learner().state_, getattr(rule, "name", rule))

    def uncovered_matches(self) -> pd.DataFrame:
        """Return the matches for which no written rule votes, with both records."""
        return rule_checks.uncovered_matches(self._learner().state_, self.outcome_)

    def changed_pairs(self) -> pd.DataFrame:
        """Return the matches that the last `set_rules` or `refine` gained or lost, with both records."""
        after = self._outcome()
        is_comparable = self._before is not None and self._before.records is after.records
        return rule_checks.changed_pairs(self._before if self._before and is_comparable else after, after)

    def _golden(self, prefer: Prefer) -> Golden:
        golden = Golden.of(self._outcome(), prefer)
        check_stored(self, golden.bases)
        return golden
