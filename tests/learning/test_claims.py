import numpy as np

from lfkit.learning.claims import weigh_claims


def claimed(accuracies, copies, size=300):
    """Value 0 is the truth. The last source is copied."""
    dice = np.random.default_rng(0)
    values = dice.integers(1, 9, (size, len(accuracies))) * (dice.random((size, len(accuracies))) > accuracies)
    values = np.hstack([values, *[values[:, -1:]] * copies])
    return *np.indices(values.shape).reshape(2, -1), values.ravel()


def accuracy(items, values, scores):
    return np.mean([values[items == item][scores[items == item].argmax()] == 0 for item in np.unique(items)])


def test_copies_of_a_poor_source_do_not_outvote_good_ones():
    items, sources, values = claimed([0.9, 0.8, 0.8, 0.4], copies=3)
    votes = np.bincount(items * 9 + values)[items * 9 + values]
    assert accuracy(items, values, votes) < 0.5
    assert accuracy(items, values, weigh_claims(items, sources, values)) > 0.7


def test_a_few_known_values_tell_which_of_two_sources_to_trust():
    items, sources, values = claimed([0.3, 0.95], copies=0)
    belief = weigh_claims(items, sources, values, known=np.where(items < 10, values == 0, np.nan))
    assert accuracy(items, values, belief) > 0.9


def test_the_order_and_the_numbers_of_the_claims_change_nothing():
    claims = np.array(claimed([0.9, 0.6, 0.5], copies=1, size=30))
    np.testing.assert_allclose(weigh_claims(*(100 - 3 * claims[:, ::-1]))[::-1], weigh_claims(*claims))
