import numpy as np
import pandas as pd
import pytest

import lfkit


@pytest.fixture(scope="module")
def customers():
    return lfkit.datasets.people(900, random_state=3)


@pytest.fixture
def older(customers):
    return lfkit.Matcher().fit(customers[0][:700])


@pytest.fixture(scope="module")
def shops():
    left, right, _ = lfkit.datasets.products(250, random_state=4)
    return left, right, lfkit.Matcher("product").fit(left, right)


def test_the_fitted_tables_get_the_fitted_result(shops, older, customers):
    left, right, matcher = shops
    pd.testing.assert_frame_equal(matcher.predict(left, right), matcher.matches_, atol=1e-4)
    pd.testing.assert_frame_equal(older.predict(customers[0][:700]), older.clusters_)


def test_other_tables_are_matched_without_fitting_again(shops):
    left, right, truth = lfkit.datasets.products(250, random_state=5)
    before = shops[2].matches_.copy()
    refitted = lfkit.evaluate(lfkit.match(left, right, rules="product"), truth)["f1"]
    assert lfkit.evaluate(shops[2].predict(left, right), truth)["f1"] > refitted - 0.05
    pd.testing.assert_frame_equal(shops[2].matches_, before)


def test_columns_may_be_in_another_order_and_case_but_not_missing(shops):
    left, right, matcher = shops
    shouted = left[left.columns[::-1]].rename(columns=str.upper)
    pd.testing.assert_frame_equal(matcher.predict(shouted, right), matcher.predict(left, right))
    with pytest.raises(lfkit.InputError, match="left table lacks the column 'brand'"):
        matcher.predict(left.drop(columns="brand"), right)
    with pytest.raises(lfkit.InputError, match="fitted to two tables"):
        matcher.predict(left)


def test_no_pairs_give_an_empty_result(shops):
    left, right, matcher = shops
    assert matcher.predict(left[:0], right).dtypes.equals(matcher.matches_.dtypes)


def test_one_record_scores_as_it_does_in_a_batch(shops):
    left, right, _ = shops
    matcher = lfkit.Matcher(partners="n:n").fit(left, right)
    for record in left[:10].to_dict("records"):
        batch = matcher.matches_.query("left_id == @record['id']").set_index("right_id")["probability"]
        assert matcher.lookup(record).set_index("id")["probability"].to_dict() == pytest.approx(
            batch.to_dict(), abs=1e-4
        )


def test_lookup_gives_the_cluster_and_takes_some_of_the_columns(older, customers):
    record = customers[0].dropna().iloc[0]
    found = older.lookup(record.drop(["id", "phone"]))
    assert found["id"][0] == record["id"]
    assert found["cluster"][0] == older.clusters_.set_index("id")["cluster"][record["id"]]
    assert older.lookup({"last_name": "Qxzzyv"}).empty
    with pytest.raises(lfkit.InputError, match="no column 'shoe size'"):
        older.lookup({"shoe size": 9})


def test_an_update_keeps_the_clusters_and_is_nearly_as_good_as_a_fit(older, customers):
    table, truth = customers
    before = older.clusters_.copy()
    after = older.update(table[700:800]).update(table[800:]).clusters_
    pd.testing.assert_frame_equal(after[:700], before)
    assert after["id"].tolist() == table["id"].tolist()
    assert lfkit.evaluate(after, truth)["f1"] > lfkit.evaluate(lfkit.dedupe(table), truth)["f1"] - 0.02
    one, other = older.matches_.iloc[-1][["left_id", "right_id"]]
    assert older.explain(one, other).label == "match"
    assert len(older.entities()) == after["cluster"].nunique()


def test_a_record_like_two_clusters_does_not_join_them(customers):
    table = customers[0][:300]
    twin = table.dropna()[:1]
    apart = pd.DataFrame({"left_id": twin["id"], "right_id": "twin", "label": 0})
    matcher = lfkit.Matcher().fit(pd.concat([table, twin.assign(id="twin")]), labels=apart)
    cluster = matcher.update(twin.assign(id="new")).clusters_.set_index("id")["cluster"]
    rivals = {cluster[twin["id"].item()], cluster["twin"]}
    assert len(rivals) == 2
    assert cluster["new"] in rivals


def test_labels_hold_in_an_update(older, customers):
    table = customers[0]
    first, second, third = older.clusters_.drop_duplicates("cluster", keep=False)["id"][:3]
    labels = pd.DataFrame({"left_id": [first, second], "right_id": ["copy", third], "label": [0, 1]})
    before = older.clusters_.set_index("id")["cluster"]
    after = older.update(table[table["id"] == first].assign(id="copy"), labels=labels).clusters_.set_index("id")[
        "cluster"
    ]
    assert after["copy"] == before.max() + 1
    assert after[second] == after[third] == min(before[second], before[third])
    assert older.explain(first, "copy").settled_by == "a known label"


def test_either_of_two_tables_can_grow(shops):
    left, right, whole = shops
    grown = lfkit.Matcher("product").fit(left[:200], right[:200]).update(left[200:]).update(right=right[200:])
    assert lfkit.evaluate(grown.matches_, whole.matches_)["f1"] > 0.95


def test_an_id_that_is_there_is_refused_and_nothing_changes(older, customers):
    with pytest.raises(lfkit.InputError, match=r"has the id .* already"):
        older.update(customers[0][699:])
    assert len(older.clusters_) == 700


def test_row_numbers_go_on():
    matcher = lfkit.Matcher().fit(pd.DataFrame({"name": ["Ann Lee", "Bo Chan"]}))
    assert matcher.update(pd.DataFrame({"name": ["Cy Young", "BO CHAN"]})).clusters_.values.tolist() == [
        [0, 0],
        [1, 1],
        [2, 2],
        [3, 1],
    ]


def test_new_records_may_spell_dates_and_numbers_in_their_own_way():
    old = pd.DataFrame(
        {"name": ["Ann Lee", "Bo Chan"], "born": ["01/02/1990", "30/01/1975"], "paid": ["1,500", "7.25"]}
    )
    new = pd.DataFrame(
        {"name": ["Ann Lee", "Cy Young"], "born": ["02/01/1990", "12/30/1960"], "paid": ["1.500", "7,5"]}
    )
    features = lfkit.Matcher().fit(old).update(new).explain(0, 2).features
    assert features["similarity_born"] == features["similarity_paid"] == 1


def test_answers_after_an_update_keep_the_new_records(older, customers):
    table, truth = customers
    older.update(table[700:]).refine(5, lfkit.MatchOracle(truth), strategy="uncertain")
    assert older.clusters_["id"].tolist() == table["id"].tolist()


@pytest.fixture
def typed(customers):
    table = customers[0][:200].dropna().reset_index(drop=True)
    born = pd.to_datetime(table["date_of_birth"], errors="coerce", format="ISO8601")
    return table.assign(
        date_of_birth=born, age=2027 - born.dt.year.fillna(2000).astype(int), account=10**17 + table.index
    )


def test_new_records_take_the_fitted_types(typed):
    other_birth = lfkit.rule(0, name="other birth", hard=True)(
        lambda pair: pair.left("date_of_birth") != pair.right("date_of_birth")
    )
    other_age = lfkit.labeling_function("other age")(lambda x: 0 if abs(x.left_age - x.right_age) > 5 else -1)
    matcher = lfkit.Matcher([other_birth, other_age]).fit(typed)
    assert matcher.lookup(typed.iloc[0])["id"][0] == typed["id"][0]
    as_csv_gives = typed[:1].astype(str).assign(id="new", account=float("nan"))
    result = matcher.update(as_csv_gives).result(keep_columns=True)
    assert result["cluster"].iloc[-1] == result["cluster"][0]
    assert result["account"][:-1].tolist() == typed["account"].tolist()


def test_an_update_keeps_values_as_they_were_given():
    old = pd.DataFrame({"name": ["Ann Lee", "Bo Chan"], "born": ["01/02/1990", "30/01/1975"]})
    new = pd.DataFrame({"name": ["Ann Lee", "Cy Young"], "born": ["02/01/1990", "12/30/1960"]})
    matcher = lfkit.Matcher().fit(old).update(new).update(old[:1])
    assert matcher.result(keep_columns=True)["born"].tolist() == [*old["born"], *new["born"], "01/02/1990"]
    assert matcher.explain(2, 4).features["similarity_born"] == 1


def test_lookup_gives_both_of_two_equal_rivals(customers):
    table = customers[0][:200].dropna()
    matcher = lfkit.Matcher(partners="1:1").fit(table, pd.concat([table, table[:1].assign(id="copy")]))
    assert {table["id"].iloc[0], "copy"} <= set(matcher.lookup(table[:1].assign(remark="x"))["id"])
    with pytest.raises(lfkit.InputError, match="a dict or one row"):
        matcher.lookup("Ann Lee")


def test_a_phone_number_finds_its_owner_and_a_first_name_nobody(older, customers):
    record = customers[0].dropna().iloc[0]
    assert record["id"] in older.lookup(record[["phone"]])["id"].tolist()
    assert older.lookup(record[["first_name"]]).empty


def test_reordering_the_result_in_place_spoils_no_later_one(older):
    before = older.result(keep_columns=True)
    older.clusters_[:] = older.clusters_[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(older.result(keep_columns=True), before)


def test_the_number_of_a_joined_cluster_is_not_given_again():
    matcher = lfkit.Matcher().fit(pd.DataFrame({"name": ["Ann Lee", "Bo Chan", "Cy Young"]}))
    matcher.update(labels=pd.DataFrame({"left_id": [0], "right_id": [2], "label": [1]}))
    assert matcher.update(pd.DataFrame({"name": ["Di Prince"]})).clusters_["cluster"].tolist() == [0, 1, 0, 3]


def test_a_frame_of_features_cannot_judge_new_records():
    table = pd.DataFrame({"name": ["Ann Lee", "ANN LEE"]})
    matcher = lfkit.Matcher(features=pd.DataFrame({"own": [1.0]}, pd.MultiIndex.from_tuples([(0, 1)]))).fit(table)
    with pytest.raises(lfkit.InputError, match="frame of features has none for new records"):
        matcher.predict(table)


def test_a_fit_to_a_table_without_duplicates_still_finds_them_later(customers):
    table, truth = customers
    is_first = ~truth.set_index("id")["cluster"][table["id"]].duplicated().to_numpy()
    matcher = lfkit.Matcher().fit(table[is_first]).update(table[~is_first])
    assert lfkit.evaluate(matcher.clusters_, truth)["f1"] > 0.75


def test_a_label_of_minus_one_saved_as_a_decimal_is_no_label():
    labels = pd.DataFrame({"left_id": [0], "right_id": [1], "label": ["-1.0"]})
    assert lfkit.dedupe(pd.DataFrame({"name": ["Ann Lee", "ANN LEE"]}), labels=labels)["cluster"].tolist() == [0, 0]


@pytest.mark.parametrize("number", [10**17 + 1, str(10**17 + 1)])
def test_a_long_number_keeps_its_digits_beside_fitted_floats(number):
    fitted = pd.DataFrame({"name": ["Ann Lee", "Bo Chan", "Cy Dorn"], "account": [1.5, None, 7.0]})
    matcher = lfkit.Matcher().fit(fitted).update(pd.DataFrame({"name": ["Di Ebert"], "account": [number]}))
    assert str(matcher.result(keep_columns=True)["account"].iloc[-1]) == str(number)


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_a_batch_of_lookups_is_the_lookups_one_by_one(deduper, people, form, monkeypatch):
    monkeypatch.setattr("lfkit.matching.incremental.lookup.RECORDS_AT_ONCE", 4)
    rows = people.records.drop(columns="id")[:9].to_dict("records")
    rows += [rows[0], {}, {"first_name": rows[0]["first_name"]}, {"email": people.records["email"].dropna().iloc[0]}]
    alone = pd.concat([deduper.lookup(row).assign(query=at) for at, row in enumerate(rows)], ignore_index=True)
    pd.testing.assert_frame_equal(deduper.lookup(form(rows)), alone, check_dtype=False, atol=1e-4)
    assert set(alone["query"]) == {*range(10), 12}
    assert list(deduper.lookup(form([]))) == ["id", "probability", "cluster", "query"]


def test_a_clean_export_knows_its_people_under_new_keys_and_stamps():
    rng, size = np.random.default_rng(0), 1000

    def words():
        return ["".join(letters).title() for letters in rng.choice(list("abdeiklmnorstu"), (size, 7))]

    def exported(persons):
        keys = {name: [rng.bytes(8).hex() for _ in range(size)] for name in ("key", "account")}
        stamps = {name: pd.to_datetime(rng.integers(1.6e9, 1.7e9, size), unit="s") for name in ("created", "changed")}
        return persons.assign(**keys, **stamps)

    persons = pd.DataFrame({"given": words(), "family": words(), "town": words()})
    matcher = lfkit.Matcher().fit(exported(persons))
    assert matcher.matches_.empty
    found = matcher.lookup(exported(persons.assign(family=persons["family"].str[:-1])))
    assert found["id"].tolist() == found["query"].tolist() == list(range(size))
