"""A simulated person who knows each row's entity and instance."""

from lfkit.crowd.oracle import Oracle
from lfkit.crowd.questions import NO, YES, ItemQuestion
from lfkit.longtail.deciding.known_rows import read_known
from lfkit.tables.reading import Source


class DiscoveryOracle(Oracle):
    """Answer from a truth of ``id``, ``cluster`` and ``kb_id``. An entity is taken for the row that it is named by.

    Examples
    --------
    >>> import pandas as pd
    >>> from lfkit.crowd import Card
    >>> person = DiscoveryOracle(pd.DataFrame({"id": ["a", "b"], "cluster": [1, 1], "kb_id": ["k", "k"]}))
    >>> next(person.ask([ItemQuestion("The same?", Card(("a", "b"), ()))])).choice
    'yes'
    """

    def __init__(self, truth: Source, *, error: float = 0.0, random_state: int = 0) -> None:
        super().__init__(self._look_up, error=error, random_state=random_state)
        self.known = {row: (cluster, instance) for row, cluster, instance in read_known(truth, "truth").rows()}

    def _look_up(self, question: ItemQuestion) -> tuple[str, None]:
        row, other, *about_instance = question.card.key
        (cluster, instance), (other_cluster, _) = (self.known.get(one, (None, None)) for one in (row, other))
        same = instance == other if about_instance else cluster is not None and cluster == other_cluster
        return YES if same else NO, None
