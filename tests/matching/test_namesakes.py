"""Households and namesakes in tables with few columns."""

import numpy as np
import pandas as pd
import pytest

import lfkit


def invented_words(rng, size):
    syllables = np.array([one + other for one in "bdfghklmnprstvwz" for other in "aeiou"])
    return np.array(["".join(word).title() for word in rng.choice(syllables, (size, 3))])


def test_the_members_of_a_household_stay_apart():
    rng, size = np.random.default_rng(1), 1500
    home = np.arange(size) // 3
    streets = [f"{at} {' '.join(words)}" for at, words in enumerate(invented_words(rng, 3 * size).reshape(-1, 3), 100)]
    given, family = rng.choice(invented_words(rng, 600), size), invented_words(rng, size)[home]
    persons = pd.DataFrame({"given": given, "family": family, "street": np.array(streets)[home]})
    again = persons.sample(frac=0.2, random_state=0)
    again["family"] += np.where(rng.random(len(again)) < 0.5, "e", "")
    records = pd.concat([persons, again]).assign(id=range(size + len(again)))
    scores = lfkit.evaluate(lfkit.dedupe(records), records[["id"]].assign(cluster=records.index))
    assert scores["precision"] > 0.9
    assert scores["recall"] > 0.9


def test_namesakes_born_on_other_days_stay_apart():
    records, truth = lfkit.datasets.people(20_000, random_state=5)
    records = records[["id", "first_name", "last_name", "date_of_birth"]]
    found = records.merge(lfkit.dedupe(records)).merge(truth.rename(columns={"cluster": "person"})).dropna()
    pairs = found.merge(found, on=["first_name", "last_name"]).query("person_x != person_y")
    assert len(pairs) > 1_000
    assert (pairs["cluster_x"] == pairs["cluster_y"]).mean() < 0.1


def test_given_names_are_compared_where_the_only_alike_records_are_relatives():
    records, truth = lfkit.datasets.people(1500, random_state=3)
    persons = records[~truth["cluster"].duplicated()].dropna(subset=["first_name", "last_name"])
    left, right = persons[::2], persons[1::2]
    whole = right.assign(customer=right["first_name"] + " " + right["last_name"])[["id", "customer", "street"]]
    matcher = lfkit.Matcher().fit(left[["id", "first_name", "last_name", "street"]], whole)
    assert matcher.columns_["first_name"] == "customer (first_name)"
    assert len(matcher.matches_) < 0.1 * len(left)


@pytest.mark.parametrize("columns", [["last_name", "date_of_birth"], ["first_name", "street", "phone"]])
def test_another_persons_given_name_is_not_compared_with_ones_own(columns):
    records, truth = lfkit.datasets.people(2000, random_state=3)
    left, right = (records[truth["cluster"].duplicated() == again] for again in (False, True))
    left = left[["id", *columns]].assign(father=np.random.default_rng(0).permutation(left["first_name"]))
    right = right[["id", *columns[1:]]].assign(customer=right["first_name"] + " " + right["last_name"])
    matcher = lfkit.Matcher().fit(left, right)
    assert matcher.columns_.get("father") != "customer (father)"
    person, found = truth.set_index("id")["cluster"], matcher.matches_
    assert (person[found["left_id"]].to_numpy() == person[found["right_id"]].to_numpy()).sum() > len(right) / 2


def test_a_lookup_by_name_finds_its_only_bearer_in_a_table_without_duplicates():
    records, truth = lfkit.datasets.people(15_000, random_state=7)
    name = ["first_name", "last_name"]
    persons = records.loc[~truth["cluster"].duplicated(), ["id", *name, "date_of_birth"]]
    sought = persons.dropna().drop_duplicates(name, keep=False)[:400]
    found = lfkit.Matcher().fit(persons).lookup(sought[name])
    assert (found["id"].to_numpy() == sought["id"].to_numpy()[found["query"]]).sum() > 0.95 * len(sought)
