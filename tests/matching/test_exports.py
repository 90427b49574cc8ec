"""Tables as businesses export them, with columns and rows that say nothing about identity."""

import itertools

import numpy as np
import pandas as pd
import pytest

import lfkit

GIVEN = "Jennifer Michael Sarah David Laura Thomas Emily Robert Olivia Daniel Hannah Joseph Grace Samuel"
FAMILY = "Glover Hughes Patel Nguyen Okafor Larsen Moreau Tanaka Silva Kowalski Ahmed Fischer Romano Quinn"
CITIES = "Boston Denver Austin Seattle Miami Chicago Dallas Portland"


@pytest.fixture
def customers():
    """196 different people, each sharing a given name or a surname with 26 others."""
    rng, names = np.random.default_rng(0), [" ".join(name) for name in itertools.product(GIVEN.split(), FAMILY.split())]
    return pd.DataFrame(
        {
            "name": names,
            "email": [f"{name.replace(' ', '.')}@example.org" for name in names],
            "phone": rng.integers(2 * 10**9, 10**10, len(names)).astype(str),
            "city": rng.choice(CITIES.split(), len(names)),
        }
    ).sample(frac=1, random_state=0, ignore_index=True)


def with_copies(table, count):
    return pd.concat([table, table[:count]], ignore_index=True)


def count_clusters(table, **options):
    return lfkit.dedupe(table, **options)["cluster"].nunique()


def test_sharing_half_a_name_is_not_a_match(customers):
    assert count_clusters(customers) == count_clusters(customers[["name"]]) == 196


def test_a_time_of_entry_hides_no_duplicate(customers):
    table = with_copies(customers[["name", "email"]], 20)
    seconds = np.random.default_rng(0).integers(0, 10**8, len(table))
    assert count_clusters(table.assign(created=pd.Timestamp("2020") + pd.to_timedelta(seconds, unit="s"))) == 196


def test_constants_and_flags_join_nobody(customers):
    flags = pd.DataFrame(np.random.default_rng(0).random((196, 15)) > 0.95).add_prefix("flag")
    assert count_clusters(customers.join(flags)) == 196
    assert count_clusters(customers.assign(**{f"fixed{number}": "no" for number in range(20)})) == 196


def test_nearly_blank_rows_join_nobody(customers):
    customers.loc[:19, ["name", "email", "phone"]] = None
    assert lfkit.dedupe(customers)["cluster"][20:].nunique() == 176


def test_a_few_surprising_labels_change_only_their_own_pairs(customers):
    labels = pd.DataFrame({"left_id": [0, 1], "right_id": [0, 2], "label": [0, 1]})
    matches = lfkit.match(customers[:30], customers[:30], labels=labels)
    assert matches[["left_id", "right_id"]].to_numpy().tolist() == [
        [1, 1],
        [1, 2],
        *([row] * 2 for row in range(2, 30)),
    ]


def test_a_partner_listed_twice_is_still_matched(customers):
    assert lfkit.match(customers[:30], with_copies(customers[:30], 1))["left_id"].unique().tolist() == list(range(30))


def test_a_guessed_source_does_not_part_identical_rows(customers):
    table = with_copies(pd.concat([customers.assign(status=status) for status in ("old", "new")]), 3)
    matcher = lfkit.Matcher().fit(table)
    assert matcher.source_ == "status"
    assert matcher.clusters_["cluster"][[0, 196, 392]].nunique() == 1
    assert "column 'status'" in matcher.explain(5, 6).settled_by


@pytest.mark.filterwarnings("ignore::lfkit.LfkitWarning")
def test_a_rule_set_does_not_take_a_column_for_one_word_of_its_name(customers):
    table = with_copies(customers[:6], 1).assign(first_purchase=["book", "lamp", "chair", "sofa", "bed", "rug", "ink"])
    assert lfkit.Matcher("person").fit(table).rule_summary().loc["relatives", "coverage"] == 0


def test_numbers_and_places_alone():
    assert count_clusters(pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)).round(2))) == 200
    places = pd.DataFrame({"lat": [48.85, 41.0, 40.0, 10.0], "lon": [2.35, 2.35, 3.0, 20.0]})
    assert lfkit.match(places, places)["right_id"].tolist() == [0, 1, 2, 3]


def test_another_house_number_or_dose_is_another_thing():
    addresses = [f"{number} {street}" for street in ("Main Street", "Oak Avenue") for number in (1, 2, 12, 14, 120)]
    assert count_clusters(pd.DataFrame({"address": addresses, "city": "Springfield"})) == 10
    doses = ["Aspirin 1.5 mg", "Aspirin 15 mg", "Ibuprofen 200 mg", "Codeine 30 mg"]
    assert count_clusters(pd.DataFrame({"drug": doses})) == 4


def test_long_whole_numbers_survive_beside_a_blank():
    table = pd.DataFrame({"name": ["Ann Lee", "Bob Ray"], "account": pd.array([2**53 + 1, None], "Int64")})
    matcher = lfkit.Matcher().fit(table)
    assert int(matcher.result(keep_columns=True)["account"][0]) == int(matcher.entities()["account"][0]) == 2**53 + 1


def test_columns_paired_crosswise_or_of_unlike_types_are_fused_rightly(customers):
    left, swap = customers[:3].assign(tags=[["a", "b"]] * 3), {"name": "city", "city": "name"}
    matcher = lfkit.Matcher(columns=swap).fit(left, left.rename(columns=swap).assign(tags="a|b"))
    assert matcher.entities()[["city", "tags"]].to_numpy().tolist() == [[city, "a|b"] for city in left["city"]]
    assert matcher.explain(0, 0).columns[0] == ("name", left["name"][0], left["name"][0], 1)


def test_numbered_names_are_not_alike():
    names = pd.Series(range(200)).astype(str)
    assert count_clusters(pd.DataFrame({"name": "Customer " + names, "email": "c" + names + "@example.org"})) == 200


def test_a_yearly_column_is_not_one_paper(customers):
    titles = "Notes from the editor " + customers["name"][:40].repeat(2).reset_index(drop=True)
    assert count_clusters(pd.DataFrame({"title": titles, "year": 1980 + np.arange(80) // 4 + np.arange(80) % 2})) == 80


def test_the_time_of_day_counts_only_where_both_have_one():
    times = ["2024-03-01 09:00", "2024-03-01 17:30", "2024-03-01", "2024-03-01T09:00:20"]
    matcher = lfkit.Matcher().fit(pd.DataFrame({"event": "Fire drill", "at": times}))
    assert [matcher.explain(0, other).features["similarity_at"] for other in (1, 2, 3)] == pytest.approx([0.4, 1, 1])


def test_a_code_saved_as_a_decimal_is_the_same_code():
    left, right = pd.DataFrame({"zip": ["13456", "90210"]}), pd.DataFrame({"zip": ["13456.0", "10001.0"]})
    assert lfkit.Matcher(kinds={"zip": "code"}).fit(left, right).explain(0, 0).features["similarity_zip"] == 1


def test_many_copies_of_a_master_record_all_match_it():
    orders, masters = pd.DataFrame({"name": ["Ann Lee"] * 1000}), pd.DataFrame({"name": ["Bo Chan", "Ann Lee"]})
    assert lfkit.match(orders, masters)["right_id"].tolist() == [1] * 1000


def test_a_truth_may_name_its_ids_and_spell_its_labels_freely():
    result = pd.DataFrame({"left_id": [1, 2], "right_id": [7, 8], "label": ["1E+00", "0.0"]})
    assert lfkit.evaluate(result, pd.DataFrame({"idAbt": [1], "idBuy": [7]}))["f1"] == 1
