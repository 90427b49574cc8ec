import pandas as pd
import pytest

import lfkit
from lfkit.datasets import mountains, news, orders, people, products


@pytest.mark.parametrize("generate", [products, people, mountains, news, orders])
class TestEverySample:
    def test_the_seed_decides(self, generate):
        assert all(first.equals(second) for first, second in zip(generate(50), generate(50), strict=True))
        assert not generate(50)[0].equals(generate(50, random_state=1)[0])

    @pytest.mark.parametrize("n", [0, 1, 2, 300])
    def test_size(self, generate, n):
        table = generate(n)[0]
        assert len(table) == table.iloc[:, 0].nunique() == n

    def test_a_bad_size(self, generate):
        with pytest.raises(lfkit.InputError, match="-1"):
            generate(-1)


def number(ids):
    return ids.str[1:].astype(int)


def test_products_are_messy_and_matched_one_to_one():
    left, right, matches = products(2000)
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
    records, clusters = people(2000)
    both = records.merge(clusters, on="id", validate="1:1")
    assert 0.5 < both["cluster"].nunique() / len(both) < 0.7
    assert (both.groupby("phone")["cluster"].nunique() > 1).sum() > 50
    assert (both.groupby("cluster")["city"].nunique() > 1).sum() > 50
    assert (both["cluster"] == both["cluster"].shift()).mean() < 0.01


def test_entities_stay_distinguishable_in_a_large_sample():
    records, clusters = people(50_000)
    namesakes = records.merge(clusters).groupby(["first_name", "last_name", "date_of_birth"])["cluster"].nunique()
    assert (namesakes > 1).mean() < 0.001
    assert products(50_000).left.duplicated(["title", "modelno"]).mean() < 0.005


def test_mountains_have_namesakes_habits_and_a_tail_that_the_knowledge_base_lacks():
    rows, kb, truth = mountains(2000)
    both = rows.merge(truth, on="id", validate="1:1")
    assert not both.duplicated(["table", "cluster"]).any()
    assert (both.groupby("label")["cluster"].nunique() > 1).sum() > 10
    in_feet = both.dropna(subset="elevation")["elevation"].str.endswith("ft").groupby(both["table"]).mean()
    assert set(in_feet) == {0, 1}
    new, mentions = both["kb_id"].isna(), both.groupby("cluster")["id"].transform("size")
    assert new[mentions == 1].mean() > 0.5 > new[mentions >= 5].mean()
    linked = both.merge(kb, left_on="kb_id", right_on="id").dropna(subset=["range_x", "range_y"])
    assert len(linked) > 100
    assert list(linked["range_x"]) == list(linked["range_y"])


def test_the_news_marks_its_names_as_the_extractor_does():
    texts, seeds, entities, sentences, relations = news(500)
    names = {(row.text[row.start : row.end], row.type) for row in entities.merge(texts).itertuples()}
    assert all(word.istitle() and word.isalpha() for name, _ in names for word in name.split(" "))
    assert set(zip(seeds["name"], seeds["type"], strict=True)) < names
    assert seeds["type"].value_counts().to_dict() == {"company": 10, "person": 10, "town": 10}
    assert len(lfkit.extraction.pair_entities(texts, entities).merge(sentences)) == 500
    bought = sentences.merge(relations).query("text.str.contains('bought')", engine="python")
    assert set(bought["label"]) == {"acquired", "none"}


def test_orders_are_spoiled_only_in_the_export():
    dirty, clean, ledger, columns = orders(1000)
    wrong = dirty.ne(clean).mean()
    assert list(wrong[wrong > 0].index) == ["tel", "town", "zip", "col7", "item", "wt"]
    assert wrong.drop("wt").max() < 0.1
    assert 0.4 < wrong["wt"] < 0.6
    renamed = ledger.rename(columns=dict(zip(columns["target_column"], columns["source_column"], strict=True)))
    customers = pd.concat([clean, renamed])[["cust", "tel", "town", "zip", "col7"]].drop_duplicates()
    assert customers["cust"].is_unique
    assert clean["cust"].isin(renamed["cust"]).mean() > 0.8
    assert not clean["ord_no"].astype(int).isin(renamed["ord_no"]).any()
