from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfkit.learning.observations import ItemAnswer, Observations, RuleAnswer


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.floats(0.3, 0.99), min_size=10, max_size=10), st.sampled_from([1, 4, 10]), st.booleans())
def test_a_rule_answer_is_weighed_as_by_enumeration(chances, size, yes):
    right, worlds = np.array(chances[:size]), np.array(list(product([0, 1], repeat=size)))
    mass = np.where(worlds, right, 1 - right).prod(axis=1)
    mass *= np.where((10 * worlds.sum(axis=1) >= 9 * size) == yes, 0.9, 0.1) * np.where(worlds[:, 0], 0.2, 0.8)
    heard = Observations([ItemAnswer(0, 0, 0.2)], [RuleAnswer(tuple(range(size)), 1, yes, 0.1)], 2)
    posterior, _ = heard.weigh(np.column_stack([1 - right, right]))
    assert posterior[:, 1] == pytest.approx(mass @ worlds / mass.sum())
