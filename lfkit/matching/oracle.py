"""A simulated person who knows the true matches."""

from lfkit.crowd.oracle import Oracle
from lfkit.crowd.questions import NO, YES, ItemQuestion
from lfkit.matching.evaluation import read_result
from lfkit.tables.reading import Source


class MatchOracle(Oracle):
    """Answer from a truth of pairs (``left_id``, ``right_id``) or clusters (``id``, ``cluster``).

    Parameters
    ----------
    truth
        A frame or path. For one table give clusters, since a pair has a left and a right side.
    error, random_state
        The share of answers that are replaced by wrong ones, and the seed that picks them.

    Examples
    --------
    >>> import lfkit
    >>> left, right, truth = lfkit.datasets.products(100)
    >>> matcher = lfkit.Matcher().fit(left, right).refine(10, MatchOracle(truth), strategy="uncertain")
    >>> len(matcher.learner_.answers_)
    10
    """

    def __init__(self, truth: Source, *, error: float = 0.0, random_state: int = 0) -> None:
        super().__init__(self._look_up, error=error, random_state=random_state)
        known = read_result(truth, "truth")
        self.cluster_of = dict(known.rows()) if "cluster" in known.columns else {}
        self.pairs = set() if "cluster" in known.columns else set(known.rows())

    def is_match(self, left: str, right: str) -> bool:
        """Say whether the truth pairs these two ids."""
        together = left in self.cluster_of and self.cluster_of[left] == self.cluster_of.get(right)
        return together or (left, right) in self.pairs

    def _look_up(self, question: ItemQuestion) -> tuple[str, None]:
        return YES if self.is_match(*question.card.key) else NO, None
