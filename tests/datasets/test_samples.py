import pytest

import lfkit


@pytest.mark.parametrize("generate", [lfkit.datasets.products, lfkit.datasets.people])
class TestEverySample:
    def test_the_seed_decides(self, generate):
        assert all(first.equals(second) for first, second in zip(generate(50), generate(50), strict=True))
        assert not generate(50)[0].equals(generate(50, random_state=1)[0])

    @pytest.mark.parametrize("n", [0, 1, 2, 300])
    def test_size(self, generate, n):
        table = generate(n)[0]
        assert len(table) == table["id"].nunique() == n

    def test_a_bad_size(self, generate):
        with pytest.raises(lfkit.InputError, match="-1"):
            generate(-1)


def number(ids):
    return ids.str[1:].astype(int)


def test_products_are_messy_and_matched_one_to_one():
    left, right, matches = lfkit.datasets.products(2000)
    assert list(left) == list(right) == ["id", "title", "brand", "modelno", "price"]
    assert len(matches) == matches["left_id"].nunique() == matches["right_id"].nunique() == 1400
    assert abs(number(matches["left_id"]).corr(number(matches["right_id"]))) < 0.1
    assert abs(number(matches["left_id"]).mean() - 1000) < 50
    ours, theirs = left.set_index("id").loc[matches["left_id"]], right.set_index("id").loc[matches["right_id"]]
    assert list(ours["title"].str.contains("refurb")) == list(theirs["title"].str.contains("refurb"))
    assert ours["title"].str.contains("refurbished").any()
    models = [
        side["modelno"].str.replace("-", "").fillna(blank).to_numpy() for side, blank in [(ours, "a"), (theirs, "b")]
    ]
    assert 0.5 < (models[0] == models[1]).mean() < 0.8


def test_people_share_homes_and_move():
    records, clusters = lfkit.datasets.people(2000)
    both = records.merge(clusters, on="id", validate="1:1")
    assert 0.5 < both["cluster"].nunique() / len(both) < 0.7
    assert (both.groupby("phone")["cluster"].nunique() > 1).sum() > 50
    assert (both.groupby("cluster")["city"].nunique() > 1).sum() > 50
    assert (both["cluster"] == both["cluster"].shift()).mean() < 0.01


def test_entities_stay_distinguishable_in_a_large_sample():
    records, clusters = lfkit.datasets.people(50_000)
    namesakes = records.merge(clusters).groupby(["first_name", "last_name", "date_of_birth"])["cluster"].nunique()
    assert (namesakes > 1).mean() < 0.001
    assert lfkit.datasets.products(50_000).left.duplicated(["title", "modelno"]).mean() < 0.005
