import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import lfkit
from lfkit.crowd import Answer, ItemQuestion
from lfkit.crowd.asked import Asked
from lfkit.crowd.log import AnswerLog
from lfkit.learning.observations import ItemAnswer, Observations
from lfkit.learning.odds import belief_of


def told(matcher, path, choices):
    """Refine with just these answers about pairs of ids."""
    log = AnswerLog(path, simulated=False)
    for pair, choice in choices.items():
        question = matcher.task_.question(matcher.task_.find(pair))
        log.add(Asked.of(question), Answer(question.key, choice))
    log.close()
    return matcher.refine(0, pytest.fail, answers=path, strategy="uncertain")


@pytest.mark.parametrize(("partners", "expected"), [(None, 2), ("1:1", 1)])
def test_a_confirmed_second_partner_passes_an_estimated_limit_but_not_a_given_one(shops, tmp_path, partners, expected):
    left, right = map(str, shops.matches.iloc[0])
    twice = pd.concat([shops.right, shops.right[shops.right.id == right].assign(id="again", price=None)])
    matcher = lfkit.Matcher(partners=partners).fit(shops.left, twice)
    assert (matcher.partners_, (matcher.matches_.left_id == left).sum()) == ("1:1", 1)
    told(matcher, tmp_path / "log.db", {(left, right): "yes", (left, "again"): "yes"})
    assert (matcher.matches_.left_id == left).sum() == expected


def test_clusters_honour_nearly_every_answer(people):
    person = lfkit.MatchOracle(people.clusters)
    matcher = lfkit.Matcher().fit(people.records)
    before = lfkit.evaluate(matcher.clusters_, people.clusters)["f1"]
    cluster = dict(matcher.refine(40, person, strategy="uncertain").clusters_.astype(str).to_numpy())
    together = [cluster[answer.key[1]] == cluster[answer.key[2]] for answer in matcher.learner_.answers_]
    said = [answer.choice == "yes" for answer in matcher.learner_.answers_]
    assert 0 < sum(said) < 40
    assert np.equal(together, said).sum() >= 39
    assert lfkit.evaluate(matcher.clusters_, people.clusters)["f1"] > before


def test_a_border_is_staked_once_and_its_answers_are_pooled():
    task = lfkit.Matcher().fit(pd.DataFrame({"name": [f"ann lee {n}" for n in range(6)]})).task_
    crossing = (task.first < 3) != (task.second < 3)
    across = np.flatnonzero(crossing)
    belief = belief_of(np.where(crossing, -2.0, 6.0))
    assert len(across) == 9

    def heed(*labels):
        heard = Observations([ItemAnswer(*answer, 0.05) for answer in zip(across, labels, strict=False)], [], 2)
        return task.heed(belief, lambda: belief, heard)

    assert np.count_nonzero(heed().stakes) == np.count_nonzero(heed().stakes[across]) == 1
    assert ((heed(1).probabilities[:, 1] > 0.5) == np.ones(15)).all()
    assert ((heed(1, 0, 0).probabilities[:, 1] > 0.5) == ~crossing).all()
    assert heed(1).stakes[across[0]] == 0 < heed(1, 1).stakes.sum() < heed(1).stakes.sum()


def test_clusters_that_answers_join_are_not_asked_about_again():
    task = lfkit.Matcher().fit(pd.DataFrame({"name": [f"ann lee {n}" for n in range(6)]})).task_
    border = task.first // 2 + task.second // 2  # three clusters of two records
    belief = belief_of(np.where(task.first // 2 == task.second // 2, 6.0, -2.0))
    joins = [ItemAnswer(np.flatnonzero(border == one)[0], 1, 0.05) for one in (1, 3)]
    propagated = task.heed(belief, lambda: belief, Observations(joins, [], 2))
    assert (propagated.probabilities[:, 1] > 0.5).all()
    assert not propagated.stakes[border == 2].any()


def test_nothing_is_mined_while_a_person_is_answering(shops, caplog):
    person, seen = lfkit.MatchOracle(shops.matches), []

    def ask(question):
        seen.append(caplog.text.count("Mining"))
        return isinstance(question, ItemQuestion) and person.is_match(*question.card.key)

    caplog.set_level("INFO", "lfkit")
    lfkit.Matcher().fit(shops.left, shops.right).refine(12, ask)
    assert [*seen, caplog.text.count("Mining")] == [1] * 13


def test_the_label_model_still_finds_the_matches_when_mined_rules_vote(shops):
    plain, mined = (lfkit.Matcher(mine=mine).fit(shops.left, shops.right).learner_ for mine in (False, True))
    assert len(mined.state_.chain.voters) > len(plain.rules_)
    assert f1_score(plain.predictions_, mined.beliefs_["label model"].argmax(axis=1)) > 0.85
