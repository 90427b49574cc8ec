import numpy as np
import pandas as pd
import pytest

import lfkit


def test_the_summary_shows_a_silent_rule_and_the_finds_that_a_rule_opposes():
    @lfkit.rule(1, hard=True)
    def large(item):
        return item["size"] >= 90

    @lfkit.rule(0)
    def not_huge(item):
        return item["size"] < 93

    @lfkit.rule(1)
    def negative(item):
        return item["size"] < 0

    @lfkit.rule(1)
    def tiny(item):
        return item["size"] < 2

    sizes = pd.DataFrame({"size": np.arange(100)})
    learner = lfkit.RuleLearner([large, not_huge, negative, tiny])
    with pytest.warns(lfkit.LfkitWarning, match="never fire"):
        learner.fit(sizes, np.where(sizes["size"] < 90, 0, -1))
    summary = learner.rule_summary()
    assert summary["opposes"].tolist() == [0, 3, 0, 2]
    assert summary.loc["negative", "label"] == "never fires"


def test_only_votes_against_matches_count_where_a_class_means_none():
    @lfkit.rule(lfkit.NON_MATCH)
    def never(pair):
        return pair.left("name") == "a"

    @lfkit.rule(lfkit.MATCH)
    def always(pair):
        return pair.left("name") == "a"

    labels = pd.DataFrame({"source_column": "a", "target_column": [*"xyz"], "match": [1, 0, 0]})
    tables = pd.DataFrame({"a": [1, 2]}), pd.DataFrame(dict.fromkeys("xyz", (1, 2)))
    summary = lfkit.schema.SchemaMatcher([never, always]).fit(*tables, labels=labels).rule_summary()
    assert summary.loc[["never", "always"], "opposes"].tolist() == [1, 0]
