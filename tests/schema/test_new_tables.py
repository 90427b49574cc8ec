import pandas as pd

import lfkit
from lfkit.schema import SchemaMatcher, SchemaOracle

ORDERS = lfkit.datasets.orders(60)


def matched(found):
    return set(found.query("match == 1")[["source_column", "target_column"]].itertuples(index=False, name=None))


def test_the_fitted_tables_get_the_fitted_scores():
    matcher = SchemaMatcher().fit(ORDERS.dirty, ORDERS.ledger)
    pd.testing.assert_frame_equal(matcher.predict(ORDERS.dirty, ORDERS.ledger), matcher.matches_)


def test_other_columns_are_matched():
    matcher = SchemaMatcher().fit(ORDERS.dirty, ORDERS.ledger)
    source, target = pd.DataFrame({"Sex": ["F", "M"]}), pd.DataFrame({"gender": ["m", "f"], "age": [31, 45]})
    assert matched(matcher.predict(source, target)) == {("Sex", "gender")}


def test_labels_and_answers_hold_for_the_same_names():
    source, target = pd.DataFrame({"a": [1, 2]}), pd.DataFrame({"x": [1, 2], "y": [1, 2]})
    truth = pd.DataFrame({"source_column": ["a", "a"], "target_column": ["y", "x"], "match": [1, 0]})
    asked = SchemaMatcher().fit(source, target).refine(2, SchemaOracle(truth))
    for matcher in (SchemaMatcher().fit(source, target, labels=truth), asked):
        assert matched(matcher.predict(source + 5, pd.DataFrame({"x": [6, 7], "y": [70, 90]}))) == {("a", "y")}
