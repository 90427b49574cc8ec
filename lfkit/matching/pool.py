"""Records with their candidate pairs, in this process's memory."""

from dataclasses import dataclass

from lfkit.arrays import Ints
from lfkit.matching.pairs import Pairs, touching
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.scoring.scorer import Scorer
from lfkit.tables.table import Table


@dataclass(frozen=True, eq=False)
class CandidatePool:
    """All that a fit on a sample asks of the whole tables. `lfkit.distributed` answers the same from a cluster."""

    records: Records
    pairs: Pairs

    def __len__(self) -> int:
        return len(self.pairs[0])

    def prepare(self) -> None:
        """Work out what deciding needs and no model affects."""
        _ = self.records.prints, self.records.by_id

    def touching(self, records: Ints) -> Pairs:
        """Return these records' pairs, in order."""
        return touching(self.pairs, records)

    def tables_of(self, records: Ints) -> list[Table]:
        return self.records.tables_of(records)

    def partner_limit(self, limit: PartnerLimit) -> PartnerLimit:
        return limit.over(self.records)

    def score(self, scorer: Scorer, pairs: Pairs) -> Links:
        """Judge pairs that need not be candidates."""
        return scorer(self.records, pairs)

    def links(self, scorer: Scorer, told: Links, threshold: float) -> Links:
        """Judge the candidates, and add the ``told`` links. Those that can't bear on the threshold may be left out."""
        return self.score(scorer, self.pairs).overruled(told)
