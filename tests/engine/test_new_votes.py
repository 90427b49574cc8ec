import pandas as pd
import pytest

import lfkit
from lfkit.engine.combining import Combiner

# Each item's label is its parity. w errs on every third item, and the others seldom.
VOTES = pd.DataFrame(
    [
        (at, who, (at + (at % gap == 0)) % 2)
        for at in range(1, 200)
        for who, gap in zip("wxyz", (3, 17, 19, 23), strict=True)
    ],
    columns=["item", "source", "label"],
)


@pytest.fixture(scope="module")
def combiner():
    return Combiner().fit(VOTES)


def test_the_fitted_votes_get_the_fitted_labels(combiner):
    pd.testing.assert_frame_equal(combiner.predict(VOTES), combiner.labels_)
    assert combiner.predict(VOTES.head(0)).empty


def test_the_trusted_source_wins_a_tie_however_the_labels_are_typed(combiner):
    new = pd.DataFrame({"item": [*"aabb"], "source": [*"wxwx"], "label": ["0", "1", "1", "0"]})
    assert combiner.predict(new)["label"].tolist() == [1, 0]


def test_new_sources_and_labels_are_named(combiner):
    new = pd.DataFrame({"item": "a", "source": ["x", "v"], "label": [1, 0]})
    with pytest.warns(lfkit.LfkitWarning, match="left out, such as 'v'"):
        assert combiner.predict(new)["label"].tolist() == [1]
    with pytest.raises(lfkit.InputError, match="the label 7"):
        combiner.predict(new.assign(label=7))


def test_an_explanation_lists_the_least_precise_source_last(combiner):
    told = combiner.explain("3")
    assert (told.label, told.rules[-1][:2]) == ("1", ("w", "0"))


def test_an_empty_table_has_an_empty_summary(combiner):
    summary = Combiner().fit(VOTES[:0]).rule_summary()
    assert summary.empty
    assert summary.columns.equals(combiner.rule_summary().columns)


def test_the_summary_counts_the_labels_that_each_source_opposes(combiner):
    said = VOTES.merge(combiner.labels_, on="item")
    opposed = said["label_x"].ne(said["label_y"]).groupby(said["source"]).sum()
    assert combiner.rule_summary()["opposes"].to_dict() == opposed.to_dict()
