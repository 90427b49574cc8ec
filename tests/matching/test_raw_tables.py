"""What the matcher learns from a table: which columns count, placeholders, scale, partners and clusters of any size."""

import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import lfkit
from lfkit.cli import main
from lfkit.learning.forest import BootstrappedForest
from lfkit.learning.stage import Evidence
from lfkit.rules.votes import Votes


def cluttered(table, seed=0):
    rng, size = np.random.default_rng(seed), len(table)
    words = np.array([f"{one}{other}" for one in ("re", "un", "de", "pro") for other in ("new", "paid", "sent", "set")])
    return table.assign(
        field_1=[str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(size)],
        field_2=(pd.Timestamp("2023") + pd.to_timedelta(rng.integers(0, 6e7, size), unit="s")).astype(str),
        field_3=rng.choice(["Okafor", "Larsen", "Moreau", "Tanaka", "Silva"], size),
        field_4=[" ".join(rng.choice(words, 12)) for _ in range(size)],
        field_5=rng.permutation(size),
    )


CLUTTER = {f"field_{number}" for number in range(1, 6)}


def misspelt(table, rng):
    cells = table.to_numpy(copy=True)
    for row, column in enumerate(rng.integers(cells.shape[1], size=len(cells))):
        at = rng.integers(len(text := cells[row, column]))
        cells[row, column] = text[:at] + "q" + text[at + 1 :]
    return pd.DataFrame(cells, columns=table.columns)


@pytest.fixture(scope="module")
def distinct_people():
    records, truth = lfkit.datasets.people(4000)
    one_each = records[~truth["cluster"].duplicated()].drop(columns="id").dropna().astype(str)
    return one_each.drop_duplicates("postcode").drop_duplicates("phone").reset_index(drop=True)


def test_bookkeeping_columns_change_no_cluster(people, deduper):
    matcher = lfkit.Matcher().fit(cluttered(people.records))
    assert set(matcher.set_aside_) == CLUTTER
    pd.testing.assert_frame_equal(matcher.clusters_, deduper.clusters_)


def test_bookkeeping_columns_change_no_match(shops, matcher):
    again = lfkit.Matcher().fit(cluttered(shops.left, 1), cluttered(shops.right, 2))
    assert set(again.set_aside_) >= CLUTTER
    pd.testing.assert_frame_equal(again.matches_, matcher.matches_)


@pytest.mark.parametrize("stamp", ["field_1", "field_2", "field_5"])
def test_one_name_beside_a_stamp_is_enough(distinct_people, stamp):
    names = (distinct_people["first_name"] + " " + distinct_people["last_name"]).drop_duplicates().to_frame("name")
    table = cluttered(pd.concat([names, names[:12]], ignore_index=True))[["name", stamp]]
    clusters = lfkit.dedupe(table)["cluster"].to_numpy()
    assert clusters[-12:].tolist() == clusters[:12].tolist()


def test_a_rule_and_a_key_still_read_a_column_that_is_set_aside(people):
    table = cluttered(people.records)
    apart = lfkit.rule(lfkit.NON_MATCH, name="owners", hard=True)(lambda pair: pair.unequal("field_3"))
    matcher = lfkit.Matcher(apart, blocking=["auto", ("field_3", "city")]).fit(table)
    assert "field_3" in matcher.set_aside_
    assert table.groupby(matcher.clusters_["cluster"])["field_3"].nunique().max() == 1
    assert matcher.clusters_["cluster"].duplicated().sum() > 5


def test_a_column_whose_kind_is_given_is_never_set_aside(people):
    assert "field_3" not in lfkit.Matcher(kinds={"field_3": "name"}).fit(cluttered(people.records)).set_aside_


def test_households_without_duplicates_keep_their_first_names_and_birth_dates(people):
    matcher = lfkit.Matcher().fit(people.records[~people.clusters["cluster"].duplicated()])
    assert not {"first_name", "date_of_birth"} & set(matcher.set_aside_)
    assert matcher.clusters_["cluster"].duplicated().mean() < 0.02


@pytest.mark.parametrize("filler", ["NULL", "not given", "keine Angabe"])
def test_a_word_for_a_blank_is_read_as_one(people, deduper, filler):
    matcher = lfkit.Matcher().fit(people.records.astype(object).fillna(filler))
    assert matcher.placeholders_["email"] == [filler]
    pd.testing.assert_frame_equal(matcher.clusters_, deduper.clusters_)


def test_one_columns_own_placeholder_is_found_by_the_other_columns(people):
    rng = np.random.default_rng(0)
    table = people.records.assign(phone=people.records["phone"].mask(rng.random(1200) < 0.15, "555 123 4567"))
    assert lfkit.Matcher().fit(table).placeholders_ == {"phone": ["555 123 4567"]}


@pytest.mark.parametrize("sizes", [[60] * 12, [300] + [1] * 100])
def test_clusters_of_any_size_are_found(distinct_people, sizes):
    rng, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    assert lfkit.dedupe(misspelt(distinct_people.iloc[truth], rng))["cluster"].tolist() == truth.tolist()


def test_the_forest_keeps_a_few_non_matches_among_many_matches():
    is_match = np.arange(200_000) >= 20
    features = (is_match[:, None] * 0.8 + np.random.default_rng(0).random((len(is_match), 3)) / 5).astype(np.float32)
    evidence = Evidence(Votes.of_dense(np.full((len(is_match), 1), -1), 2), 0, features, ["a", "b", "c"])
    belief = np.eye(2)[is_match.astype(int)].clip(0.004, 0.996)
    forest = BootstrappedForest(few=100).fit(evidence, belief, np.full(len(belief), -1), lambda belief: belief)
    assert ((forest.predict_proba(evidence, belief)[:, 1] > 0.5) == is_match).all()


def test_where_all_duplicates_are_exact_a_near_name_is_another_person(distinct_people):
    names = (
        distinct_people[["first_name", "last_name"]].drop_duplicates("last_name").drop_duplicates("first_name")[:130]
    )
    near = pd.DataFrame({"first_name": ["Jared", "Jayde"], "last_name": "Chandler"})
    clusters = lfkit.dedupe(pd.concat([names, near, names[:12]], ignore_index=True))["cluster"]
    assert clusters.tolist() == [*range(len(names) + 2), *range(12)]


@settings(max_examples=8, derandomize=True, deadline=None)
@given(rows=st.lists(st.integers(0, 149), min_size=1, max_size=60), side=st.integers(0, 1))
def test_copies_get_the_same_partners(shops, rows, side):
    tables = [shops.left[:150], shops.right[:150]]
    tables[side] = pd.concat(
        [tables[side], tables[side].iloc[rows].assign(id=[f"copy {at}" for at in range(len(rows))])]
    )
    own, other = ("left_id", "right_id")[:: 1 - 2 * side]
    partners = lfkit.match(*tables).groupby(own)[other].agg(set)
    for at, row in enumerate(rows):
        assert partners.get(f"copy {at}") == partners.get(tables[side]["id"].iloc[row])


def test_a_copy_that_comes_later_joins_its_original(people):
    matcher = lfkit.Matcher().fit(people.records)
    clusters = matcher.update(people.records[::4].assign(id=lambda one: "again " + one["id"])).clusters_["cluster"]
    assert clusters[1200:].tolist() == clusters[:1200:4].tolist()


def test_a_label_parts_two_copies(distinct_people):
    table = pd.concat([distinct_people[:30], distinct_people[:2]], ignore_index=True)
    clusters = lfkit.dedupe(table, labels=pd.DataFrame({"left_id": [0], "right_id": [30], "label": [0]}))["cluster"]
    assert (clusters[0] == clusters[30], clusters[1] == clusters[31]) == (False, True)


def test_very_noisy_partners_are_found_by_their_lead_over_the_rest():
    rng, letters = np.random.default_rng(0), np.array(list("abcdefghijklmnopqrstuvwxyz"))
    clean = rng.choice(letters, (300, 6, 6))
    noisy = np.where(rng.random(clean.shape) < 0.22, rng.choice(letters, clean.shape), clean)
    left, right = (pd.DataFrame({"text": [" ".join(map("".join, row)) for row in one]}) for one in (clean, noisy))
    matches = lfkit.match(left, right)
    assert matches["left_id"].equals(matches["right_id"])
    assert len(matches) > 285


def test_firms_that_differ_in_their_one_rare_word_are_apart(distinct_people):
    trades = ["Wind Farm Holdings Inc", "Grain Growers Cooperative", "Mutual Insurance Company", "Cotton Export Group"]
    names = [f"{name} {trades[at % 4]}" for at, name in enumerate(distinct_people["last_name"].unique()[:80])]
    left = [*names[:70], "Peru Valley Power Generation Corp"]
    right = [*names[:60], *names[70:], "Chad Valley Power Generation Corp"]
    matches = lfkit.match(pd.DataFrame({"firm": left}), pd.DataFrame({"firm": [name.upper() for name in right]}))
    assert matches["left_id"].tolist() == matches["right_id"].tolist() == list(range(60))


def test_a_command_ends_by_saying_what_it_found(people, tmp_path):
    cluttered(people.records).to_csv(tmp_path / "people.csv", index=False)
    said = CliRunner().invoke(main, ["dedupe", str(tmp_path / "people.csv"), "--out", str(tmp_path / "out.csv")]).stderr
    sizes = pd.read_csv(tmp_path / "out.csv")["cluster"].value_counts()
    assert f"1,200 records gave {len(sizes)} clusters; {(sizes == 1).sum()} records have no duplicate" in said
    assert "by chance: 'field_1', 'field_2', 'field_3', 'field_4', 'field_5'." in said
    assert said.endswith(f"Wrote 1,200 rows to {tmp_path / 'out.csv'}.\n")


def test_a_column_that_alone_keeps_twins_apart_is_named(distinct_people):
    table = pd.concat([distinct_people[:60]] * 2, ignore_index=True)[["last_name", "phone"]]
    table["contact"] = distinct_people["email"][60:180].to_numpy()
    (doubt,) = lfkit.Matcher(kinds={"contact": "name"}, threshold=0.9999).fit(table).doubts_[-1:]
    assert "60 records have a twin that differs only in 'contact'" in doubt


class Reversible:
    like = "code"

    def parse(self, cells):
        return pl.DataFrame({"words": [min(cell, cell[::-1]) for cell in cells]}, {"words": pl.String})

    def comparer(self, values, counts):
        return lambda values: lambda first, second: {"similarity": np.zeros(len(first))}


def test_your_own_kind_reads_and_compares_a_column():
    left, right = pd.DataFrame({"tag": ["ab12cd", "xy99zz", None]}), pd.DataFrame({"tag": ["xy99zw", "dc21ba"]})
    matcher = lfkit.Matcher(kinds={"tag": Reversible()}).fit(left, right)
    assert matcher.matches_[["left_id", "right_id"]].to_numpy().tolist() == [[0, 1]]
    assert matcher.kinds_ == {"tag": "code"}


class SameRow:
    def __init__(self, shift=0):
        self.shift = shift

    def pairs(self, left, right):
        return np.arange(len(left)), np.arange(len(right)) + self.shift


def test_your_own_blocker_chooses_the_candidates(shops):
    left, right = shops.left[:20], shops.right[:20]
    pairs = lfkit.Matcher(blocking=SameRow()).fit(left, right).pairs_frame()
    assert set(zip(pairs["left_id"], pairs["right_id"], strict=True)) == set(zip(left["id"], right["id"], strict=True))
    with pytest.raises(lfkit.InputError, match="row positions"):
        lfkit.match(left, right, blocking=SameRow(1))


@pytest.mark.parametrize("form", ["INV-2024-{:04}", "PO1{:03}"])
def test_leftover_codes_are_not_paired_off(form):
    left, right = (pd.DataFrame({"id": rows, "code": map(form.format, rows)}) for rows in (range(100), range(50, 150)))
    matches = lfkit.match(left, right)
    assert matches["left_id"].tolist() == matches["right_id"].tolist() == list(range(50, 100))


def test_nothing_is_found_in_an_empty_table(shops):
    assert lfkit.Matcher().fit(shops.left[:20], shops.right[:0]).lookup({"title": "lamp"}).empty


def test_misspellings_do_not_make_a_few_owners_look_like_names(people):
    table = cluttered(people.records)
    table.loc[::5, ["field_3"]] = misspelt(table.loc[::5, ["field_3"]], np.random.default_rng(0)).to_numpy()
    assert "field_3" in lfkit.Matcher().fit(table).set_aside_
