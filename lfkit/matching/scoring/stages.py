"""The models that turn votes into a belief about each pair: label model, ensemble and bootstrapped forest."""

from collections.abc import Sequence

import numpy as np
from snorkel.labeling import LabelingFunction

from lfkit.arrays import Floats
from lfkit.engine.chain import LABEL_MODEL
from lfkit.learning.ensemble import Ensemble
from lfkit.learning.forest import BootstrappedForest
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.stage import Evidence, Stage
from lfkit.matching import constants as k
from lfkit.matching.comparing.features import COMPETITION, IDENTICAL
from lfkit.matching.profiling.records import Records
from lfkit.matching.scoring.unsupervised import SCORE
from lfkit.matching.scoring.written import WRITTEN, WrittenRules, is_exported
from lfkit.matching.voting.label_model import PairLabelModel
from lfkit.matching.voting.proposals import Ladder
from lfkit.rules.loading import is_bundled

COPY_ODDS = 12.0


def pair_stages(
    records: Records,
    ladders: Sequence[Ladder],
    written: Sequence[LabelingFunction] = (),
    *,
    own_label_model: bool = True,
    most_confident: bool = False,
    random_state: int,
) -> dict[str, Stage]:
    """Return the stages in order. Without its ``own_label_model``, the chain begins with the user's aggregator."""
    # Models that teach themselves learn from how one column bears another out. With few columns they only drift.
    say = 1 - k.LONE_VIEW / max(len(records.fields) + len(records.profile.unpaired), 1)
    handwritten = [rule for rule in written if not is_exported(rule.name)]
    ensemble = Ensemble(trusted={rule.name for rule in handwritten}, most_confident=most_confident)
    stages: dict[str, Stage] = {}
    if own_label_model:
        ensemble.share, ensemble.tempered = k.LABEL_MODEL_SAY * say, False
        stages[LABEL_MODEL] = PairLabelModel(ladders, say=ensemble.share, random_state=random_state)
    forest = PairForest(
        ignore=(SCORE, IDENTICAL, *COMPETITION), say=k.FOREST_SAY * say, few=k.FEW_EXAMPLES, random_state=random_state
    )
    stages |= {"ensemble": ensemble, "forest": forest}
    # A rule set was not written for this table, so its say in the ensemble is all that it has. So too in the paper.
    final = {rule.name for rule in handwritten if not is_bundled(rule)}
    return stages | ({WRITTEN: WrittenRules(final)} if final and not most_confident else {})


class PairForest(BootstrappedForest):
    """The forest, which never doubts two copies. A table may have too few to learn from."""

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        belief = super().predict_proba(evidence, belief)
        identical = evidence.features[:, list(evidence.feature_names).index(IDENTICAL)] > 0
        if not identical.any():
            return belief
        sure = belief_of(np.maximum(log_odds(belief), COPY_ODDS))
        return np.where(identical[:, None], sure, belief)
