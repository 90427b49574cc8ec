import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from lfkit.errors import InputError
from lfkit.learning.label_model import LabelModel
from lfkit.rules.votes import Votes


def one_sided(n_items=20_000, share=0.01, n_rules=6, hit=0.6, miss=0.03):
    """Return the matrix, the truth, and the posterior under the true parameters."""
    rng = np.random.default_rng(0)
    truth, sides = (rng.random(n_items) < share).astype(int), np.arange(n_rules) % 2
    rates = np.where(np.arange(2)[:, None] == sides, hit, miss)
    fired = rng.random((n_items, n_rules)) < rates[truth]
    odds = fired @ np.log(rates).T + ~fired @ np.log1p(-rates).T + np.log([1 - share, share])
    return np.where(fired, sides, -1), truth, softmax(odds, axis=1)


def many_sided(accuracies, n_classes=2, n_items=5000, coverage=0.7):
    rng = np.random.default_rng(0)
    truth, shape = rng.integers(n_classes, size=n_items), (n_items, len(accuracies))
    errors = (rng.random(shape) > accuracies) * rng.integers(1, n_classes, shape)
    return np.where(rng.random(shape) < coverage, (truth[:, None] + errors) % n_classes, -1), truth


def fit(matrix, n_classes=2, labels=None, **options):
    votes = Votes.of_dense(np.array(matrix), n_classes)
    model = LabelModel(**options).fit(votes, labels)
    return model, model.predict_proba(votes)


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5])
def test_one_sided_rules_reach_the_bayes_posterior(share):
    matrix, _, best = one_sided(share=share)
    model, probabilities = fit(matrix)
    assert model.prior_[1] == pytest.approx(share, rel=0.2)
    assert np.abs(probabilities - best).mean() < 0.01


def test_a_rare_class_survives_sampling():
    matrix, truth, best = one_sided(200_000, share=0.001, n_rules=20, hit=0.5, miss=0.1)
    model, probabilities = fit(matrix)
    assert model.prior_[1] == pytest.approx(truth.mean(), rel=0.2)
    assert f1_score(truth, probabilities.argmax(axis=1)) > f1_score(truth, best.argmax(axis=1)) - 0.02
    assert np.array_equal(fit(matrix[::-1])[1][::-1], probabilities)


@pytest.mark.parametrize("n_classes", [2, 3, 10])
def test_precisions_are_recovered_even_of_an_adversary(n_classes):
    accuracies = [0.9, 0.8, 0.8, 0.7, 0.7, 0.05]
    assert fit(many_sided(accuracies, n_classes)[0], n_classes)[0].precision_ == pytest.approx(accuracies, abs=0.03)


def test_near_copies_do_not_outvote_better_rules():
    matrix, truth = many_sided([0.85, 0.85, 0.85, 0.6])
    rng = np.random.default_rng(1)
    copies = [np.where(rng.random(len(truth)) < 0.05, -1, matrix[:, 3]) for _ in range(10)]
    model, probabilities = fit(np.column_stack([matrix, *copies]))
    assert model.precision_[3:] == pytest.approx(0.6, abs=0.04)
    assert np.abs(probabilities - fit(matrix)[1]).mean() < 0.02


def test_accurate_rules_are_not_taken_for_copies():
    accuracies = [0.99, 0.95, 0.93, 0.93, 0.9]
    assert fit(many_sided(accuracies, coverage=1)[0])[0].precision_ == pytest.approx(accuracies, abs=0.015)


@pytest.mark.parametrize("noise", [0.1, 0.35])
def test_loose_copies_of_a_weak_rule_do_not_pass_for_a_class(noise):
    matrix, truth, _ = one_sided(share=0.05)
    rng = np.random.default_rng(1)
    weak = np.where(rng.random(len(truth)) < np.where(truth, 0.4, 0.15), 1, -1)
    copies = [np.where(rng.random(len(truth)) < noise, rng.permutation(weak), weak) for _ in range(6)]
    assert fit(np.column_stack([matrix, *copies]))[0].prior_[1] == pytest.approx(0.05, abs=0.01)


def test_rules_that_never_meet_are_followed():
    matrix, _, _ = one_sided(share=0.05, n_rules=10, hit=0.8, miss=0.02)
    topic = np.random.default_rng(1).integers(10, size=(len(matrix), 1))
    matrix = np.where(topic == np.arange(10), matrix, -1)
    assert np.array_equal(fit(matrix)[1].argmax(axis=1), matrix.max(axis=1) == 1)


def test_ladders_of_thresholds_count_once():
    rng = np.random.default_rng(0)
    truth = (rng.random(30_000) < 0.03).astype(int)
    shares = np.array([[0.6, 0.25, 0.05, 0.07, 0.03], [0.05, 0.1, 0.1, 0.25, 0.5]])
    odds, rules = np.log([0.97, 0.03]), []
    for _ in range(5):
        band = (rng.random((len(truth), 1)) > shares.cumsum(axis=1)[truth]).sum(axis=1)
        known = rng.random(len(truth)) > 0.2
        odds = odds + known[:, None] * np.log(shares.T[band])
        steps = [(band == 4, 1), (band >= 3, 1), (band <= 1, 0), (band == 0, 0)]
        rules += [np.where(passed & known, label, -1) for passed, label in steps]
    model, probabilities = fit(np.column_stack(rules))
    assert model.prior_[1] == pytest.approx(0.03, abs=0.005)
    assert np.abs(probabilities - softmax(odds, axis=1)).mean() < 0.005


@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(-1, 2)))
@settings(derandomize=True, max_examples=40, deadline=None)
def test_copies_silent_rules_and_row_order_change_nothing(matrix):
    _, probabilities = fit(matrix, 3)
    model, changed = fit(np.column_stack([matrix[:, -1], matrix, np.full(len(matrix), -1)])[::-1], 3)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.allclose(changed[::-1], probabilities, atol=1e-6)
    assert np.isnan(model.precision_[-1])


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (5, 0), (5, 3)])
def test_without_votes_the_result_is_the_prior(shape):
    assert fit(np.full(shape, -1))[1].tolist() == [[0.5, 0.5]] * shape[0]
    assert np.allclose(fit(np.full(shape, -1), class_balance=[0.9, 0.1])[1], [0.9, 0.1])


@pytest.mark.parametrize("rules", [[0], [1], [0, 1], [1, 3]])
def test_one_or_two_rules_are_followed(rules):
    matrix = one_sided(2000, share=0.3)[0][:, rules]
    predicted = fit(matrix)[1].argmax(axis=1)
    for label in (0, 1):
        assert (predicted[(matrix == label).any(axis=1) & (matrix != 1 - label).all(axis=1)] == label).all()


def test_thousands_of_sparse_rules():
    matrix, truth, best = one_sided(5000, share=0.3, n_rules=2000, hit=0.01, miss=0.001)
    assert np.mean(fit(matrix)[1].argmax(axis=1) == truth) > np.mean(best.argmax(axis=1) == truth) - 0.02


def test_known_labels_overrule_a_wrong_majority():
    matrix, truth = many_sided([0.2, 0.2, 0.2, 0.9])
    labels = np.where(np.arange(len(truth)) < 30, truth, -1)
    assert fit(matrix, labels=labels)[0].precision_ == pytest.approx([0.2, 0.2, 0.2, 0.9], abs=0.04)


@pytest.mark.parametrize("known", [{0: 0}, {10: 1}, {0: 0, 10: 1}])
def test_a_contrary_label_or_two_only_temper_a_lone_rule(known):
    labels = np.array([known.get(item, -1) for item in range(30)])
    probabilities = fit([[1]] * 6 + [[-1]] * 24, labels=labels)[1][:, 1]
    assert probabilities[5] > 0.6
    assert probabilities[29] < 0.2


def test_many_contrary_labels_turn_a_lone_rule_round():
    labels = np.array([0] * 5 + [-1] + [1] * 4 + [-1] * 20)
    assert fit([[1]] * 6 + [[-1]] * 24, labels=labels)[1][[5, 29]].argmax(axis=1).tolist() == [0, 1]


def test_correcting_a_few_sure_mistakes_does_not_swap_the_classes():
    matrix, _ = many_sided([0.8] * 6)
    before = fit(matrix)[1]
    order, labels = np.argsort(before[:, 1]), np.full(len(matrix), -1)
    labels[order[:4]], labels[order[-4:]] = 1, 0
    assert np.abs(fit(matrix, labels=labels)[1] - before).mean() < 0.01


@pytest.mark.parametrize("noise", [0.05, 0.25])
def test_copies_of_a_fair_rule_do_not_pass_for_a_very_rare_class(noise):
    matrix, _, _ = one_sided(50_000, share=0.003)
    rng = np.random.default_rng(1)
    copies = [np.where(rng.random(len(matrix)) < noise, rng.permutation(matrix[:, 1]), matrix[:, 1]) for _ in range(4)]
    assert fit(np.column_stack([matrix, *copies]))[0].prior_[1] < 0.005


def test_rules_that_agree_only_by_chance_give_the_majority_vote():
    matrix, _ = many_sided([0.5] * 5, coverage=1)
    assert np.array_equal(fit(matrix)[1].argmax(axis=1), matrix.sum(axis=1) > 2)


def test_votes_first_cast_after_fitting_are_followed():
    matrix = one_sided(2000, share=0.3)[0]
    model, _ = fit(np.column_stack([matrix, matrix[:, 1], np.full(len(matrix), -1)]))
    new = np.full((4, 8), -1)
    new[0, 0] = new[1, 6] = new[2, 7] = 1  # by a rule for class 0, by a copy alone, and by a rule that never fired
    new[3, 7] = 0
    assert model.predict_proba(Votes.of_dense(new, 2)).argmax(axis=1).tolist() == [1, 1, 1, 0]


def keywords(seed, n_classes, n_items=2000):
    """Each class has several topics, and a rule knows one topic, so rules for one class seldom meet."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(n_classes, n_items, p=rng.dirichlet(np.full(n_classes, 3)))
    topic, rules = rng.geometric(0.3, n_items), []
    for label in rng.integers(n_classes, size=6 * n_classes):
        hit = (truth == label) & (topic == rng.integers(1, 7))
        rules.append(np.where(rng.random(n_items) < np.where(hit, 0.7, hit.mean() * rng.uniform(0, 0.3)), label, -1))
    return np.column_stack(rules), truth


def tally(matrix, n_classes):
    return (matrix[:, :, None] == np.arange(n_classes)).sum(axis=1)


def assert_unanimous_votes_win(matrix, n_classes, **options):
    counts, predicted = tally(matrix, n_classes), fit(matrix, n_classes, **options)[1].argmax(axis=1)
    unanimous = np.count_nonzero(counts, axis=1) == 1
    assert np.array_equal(predicted[unanimous], counts.argmax(axis=1)[unanimous])


def assert_votes_never_lower_their_class(matrix, n_classes):
    model, _ = fit(matrix, n_classes)
    rng = np.random.default_rng(0)
    rows, rule, label = (rng.integers(size, size=2000) for size in (*matrix.shape, n_classes))
    before, each = matrix[rows], np.arange(len(rows))
    before[each, rule] = -1
    after = before.copy()
    after[each, rule] = label
    without, with_vote = (model.predict_proba(Votes.of_dense(one, n_classes))[each, label] for one in (before, after))
    assert (with_vote >= without - 1e-9).all()


@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(-1, 2)))
@settings(derandomize=True, max_examples=30, deadline=None)
def test_any_small_matrix_is_read_as_a_vote(matrix):
    assert_unanimous_votes_win(matrix, 3)
    assert_votes_never_lower_their_class(matrix, 3)


@pytest.mark.parametrize("n_classes", [2, 5, 9])
@pytest.mark.parametrize("seed", range(2))
def test_keyword_rules_are_read_as_a_vote(seed, n_classes):
    matrix, truth = keywords(seed, n_classes)
    assert_unanimous_votes_win(matrix, n_classes)
    assert_unanimous_votes_win(matrix, n_classes, class_balance=np.bincount(truth))
    assert_votes_never_lower_their_class(matrix, n_classes)
    counts, voted = tally(matrix, n_classes), (matrix >= 0).any(axis=1)
    majority, ours = (counts + counts.mean(axis=0) / 100).argmax(axis=1), fit(matrix, n_classes)[1].argmax(axis=1)
    assert np.mean((ours == truth)[voted]) > np.mean((majority == truth)[voted]) - 0.01


def test_not_even_an_adversary_or_a_copy_lowers_its_class():
    matrix, _ = many_sided([0.9, 0.8, 0.8, 0.7, 0.05], 3, n_items=2000)
    assert_votes_never_lower_their_class(matrix, 3)
    copy = np.where(np.random.default_rng(1).random(len(matrix)) < 0.05, -1, matrix[:, 3])
    assert_votes_never_lower_their_class(np.column_stack([matrix, copy]), 3)


def test_rules_for_one_class_leave_the_silent_items_to_the_other():
    matrix, _ = keywords(0, 2)
    matrix = matrix[:, matrix.max(axis=0) == 1]
    assert np.array_equal(fit(matrix)[1].argmax(axis=1), (matrix == 1).any(axis=1))


def test_a_rule_inside_a_broader_one_for_another_class_is_its_exception():
    how, how_many, who = [0, -1, -1], [0, 1, -1], [-1, -1, 2]
    assert fit([how] * 500 + [how_many] * 100 + [who] * 400, 3)[1][[0, 500]].argmax(axis=1).tolist() == [0, 1]


def test_a_rule_that_contradicts_all_the_others_loses_to_each():
    matrix, truth = keywords(0, 5, n_items=5000)
    stray = np.where(np.random.default_rng(1).random(len(truth)) < 0.2, np.bincount(truth).argmax(), -1)
    counts, predicted = tally(matrix, 5), fit(np.column_stack([matrix, stray]), 5)[1].argmax(axis=1)
    opposed = (counts.sum(axis=1) == 1) & (stray >= 0)
    assert np.mean(predicted[opposed] == counts.argmax(axis=1)[opposed]) > 0.95


@pytest.mark.parametrize(
    "mistake", [{"labels": [1]}, {"labels": [2, 0]}, {"class_balance": [1, 0]}, {"class_balance": [1, 1, 1]}]
)
def test_mistakes_are_refused(mistake):
    with pytest.raises(InputError):
        fit([[1], [0]], **mistake)


def test_other_rules_are_refused():
    with pytest.raises(InputError, match="fitted to 1 rules"):
        fit([[1], [0]])[0].predict_proba(Votes.of_dense(np.array([[1, 1]]), 2))


def test_torch_is_not_loaded():
    script = "import sys, lfkit.interop.snorkel, lfkit.learning.aggregators; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"


def test_known_precisions_give_the_logistic_regression_on_the_true_classes():
    rng = np.random.default_rng(0)
    truth, sides = (rng.random(20_000) < 0.1).astype(int), np.arange(8) % 2
    scores = (3 * truth + rng.normal(size=len(truth)))[:, None] + rng.normal(size=(len(truth), 8)) / 2
    fired = np.where(sides, scores > 2.5, scores < 0.5)
    precisions = [np.mean(truth[column] == side) for column, side in zip(fired.T, sides, strict=True)]
    matrix = np.column_stack([np.where(fired, sides, -1), np.full(len(truth), -1)])
    _, probabilities = fit(matrix, class_balance=np.bincount(truth), precisions=[*precisions, np.nan])
    expected = (
        LogisticRegression(tol=1e-8, max_iter=1000).fit(fired, truth, np.full(len(truth), 25)).predict_proba(fired)
    )
    assert probabilities == pytest.approx(expected, abs=0.01)


def test_known_precisions_are_met_with_many_classes():
    matrix, _ = many_sided([0.9, 0.6, 0.75], n_classes=4)
    _, probabilities = fit(matrix, 4, class_balance=[1, 1, 1, 1], precisions=[0.9, 0.6, 0.75])
    assert Votes.of_dense(matrix, 4).precision(probabilities) == pytest.approx([0.9, 0.6, 0.75], abs=0.002)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precisions": [0.9, 0.9]}, "give class_balance too"),
        ({"precisions": [0.9], "class_balance": [1, 1]}, "each of 2 rules"),
        ({"precisions": [0.9, 90], "class_balance": [1, 1]}, "from 0 to 1"),
    ],
)
def test_known_precisions_are_checked(options, message):
    with pytest.raises(InputError, match=message):
        fit([[0, 1], [1, 1]], **options)
