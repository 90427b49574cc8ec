"""The models that turn votes into a belief about each pair: label model, ensemble and bootstrapped forest."""

import numpy as np

from lfkit.arrays import Floats
from lfkit.engine.chain import LABEL_MODEL
from lfkit.learning.ensemble import Ensemble, written_verdict
from lfkit.learning.forest import BootstrappedForest
from lfkit.learning.odds import belief_of, log_odds
from lfkit.learning.stage import Evidence, Stage
from lfkit.matching import constants as k
from lfkit.matching.comparing.features import COMPETITION, IDENTICAL
from lfkit.matching.profiling.records import Records
from lfkit.matching.scoring.unsupervised import SCORE
from lfkit.matching.voting.label_model import PairLabelModel
from lfkit.matching.voting.proposals import proposed_ladders

COPY_ODDS = 12.0


def pair_stages(
    records: Records, *, own_label_model: bool, most_confident: bool, random_state: int
) -> dict[str, Stage]:
    """Return the stages in order. Without its ``own_label_model``, the chain begins with the user's aggregator."""
    # Models that teach themselves learn from how one column bears another out. With few columns they only drift.
    views = max(len(records.fields) + len(records.profile.unpaired), 1)
    say = 1 - k.LONE_VIEW / views
    forest = PairForest(ignore=(SCORE, IDENTICAL, *COMPETITION), say=k.FOREST_SAY * say, random_state=random_state)
    if not own_label_model:
        return {"ensemble": Ensemble(most_confident=most_confident), "forest": forest}
    share = k.LABEL_MODEL_SAY * say
    return {
        LABEL_MODEL: PairLabelModel(proposed_ladders(records), say=share, random_state=random_state),
        "ensemble": Ensemble(share=share, tempered=False, most_confident=most_confident),
        "forest": forest,
    }


class PairForest(BootstrappedForest):
    """The forest, which never doubts two copies unless a written rule does. A table may have too few to learn from."""

    def predict_proba(self, evidence: Evidence, belief: Floats) -> Floats:
        belief = super().predict_proba(evidence, belief)
        identical = evidence.features[:, list(evidence.feature_names).index(IDENTICAL)] > 0
        if not identical.any():
            return belief
        sure = belief_of(np.maximum(log_odds(belief), COPY_ODDS))
        return np.where((identical & (written_verdict(evidence) >= 0))[:, None], sure, belief)
