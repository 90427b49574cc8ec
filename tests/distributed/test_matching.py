"""`client=` and ``--scheduler``, on a real cluster of two worker processes."""

import logging
import os
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import lfkit

pytestmark = pytest.mark.slow

RULES = """import lfkit

@lfkit.rule(lfkit.NON_MATCH, hard=True)
def other_city(pair):
    return pair.left("city") != pair.right("city")
"""


@pytest.fixture(scope="module")
def client():
    from distributed import Client

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    table, path = lfkit.datasets.people(100_000, random_state=6)[0], tmp_path_factory.mktemp("data") / "people.parquet"
    table.to_parquet(path, row_group_size=30_000)
    return table, path, lfkit.dedupe(path, rules="person")


def test_clusters_are_those_of_one_machine(client, people):
    _, path, expected = people
    pd.testing.assert_frame_equal(lfkit.dedupe(path, rules="person", client=client), expected)


def test_matches_are_those_of_one_machine_with_labels_and_a_folder(client, tmp_path):
    left, right, truth = lfkit.datasets.products(50_000, random_state=6)
    (tmp_path / "right").mkdir()
    for part in range(2):
        right[part::2].to_parquet(tmp_path / "right" / f"part.{part}.parquet", index=False)
    wrong = truth[:15].assign(right_id=truth["right_id"][15:30].to_numpy(), label=0)
    labels = pd.concat([truth[30:45].assign(label=1), wrong])
    expected = lfkit.match(left, tmp_path / "right", labels=labels)
    found = lfkit.match(left, tmp_path / "right", labels=labels, client=client)
    pd.testing.assert_frame_equal(found, expected, atol=1e-4)


def test_columns_keep_their_types_and_a_tiny_table_need_share_few_keys(client, people):
    left = pl.from_pandas(people[0]).with_columns(
        pl.col("id").str.strip_prefix("P").cast(pl.UInt32),
        pl.col("city").cast(pl.Categorical),
        pl.col("date_of_birth").str.to_date("%Y-%m-%d", strict=False),
    )
    expected = lfkit.match(left, left[:1])
    assert len(expected)
    pd.testing.assert_frame_equal(lfkit.match(left, left[:1], client=client), expected, atol=1e-4)


def test_ranks_among_rivals_in_other_parts_are_those_of_one_machine(client, people):
    @lfkit.rule(lfkit.NON_MATCH, hard=True)
    def outranked(pair):
        return (pair.score("rank_on_left") < 0.5) & (pair.score("margin_on_right") < 0.5)

    _, path, unruled = people
    expected = lfkit.dedupe(path, rules=["person", outranked])
    assert not expected.equals(unruled)
    pd.testing.assert_frame_equal(lfkit.dedupe(path, rules=["person", outranked], client=client), expected)


@pytest.fixture
def deadly_rule(tmp_path):
    """A rule that ends the first worker to run it. Afterwards, one must have died and another have run it."""
    here, deaths, seen = os.getpid(), tmp_path / "died", tmp_path / "seen"
    seen.mkdir()

    @lfkit.rule(lfkit.MATCH)
    def same_phone_and_birth(pair):
        if os.getpid() != here:
            (seen / str(os.getpid())).touch()
            if not deaths.exists():
                deaths.touch()
                os._exit(1)
        return pair.equal("phone") & pair.equal("date_of_birth")

    yield same_phone_and_birth
    assert deaths.exists()
    assert len(list(seen.iterdir())) > 1


def test_a_rule_defined_here_runs_on_the_workers_and_one_of_them_may_die(client, people, deadly_rule, tmp_path):
    table, _, _ = people
    unnumbered = tmp_path / "people.parquet"
    table.drop(columns="id").assign(source=table.index % 5).to_parquet(unnumbered)
    options = {"rules": deadly_rule, "source": "source"}
    pd.testing.assert_frame_equal(
        lfkit.dedupe(unnumbered, client=client, **options), lfkit.dedupe(unnumbered, **options)
    )


def test_a_match_survives_a_worker(client, people, deadly_rule):
    left, right = people[0][::2], people[0][1::2]
    expected = lfkit.match(left, right, rules=deadly_rule)
    assert len(expected) > 5000
    pd.testing.assert_frame_equal(lfkit.match(left, right, rules=deadly_rule, client=client), expected, atol=1e-4)


def test_a_link_survives_a_worker(client, people, deadly_rule):
    tables = {name: people[0][at::3] for at, name in enumerate(["shop", "club", "bank"])}
    expected = lfkit.link(tables, rules=deadly_rule)
    assert expected["cluster"].duplicated().sum() > 5000
    pd.testing.assert_frame_equal(lfkit.link(tables, rules=deadly_rule, client=client), expected)


def test_the_command_sends_a_rules_file_to_a_cluster_of_its_own(people, tmp_path):
    table, path, _ = people
    (tmp_path / "rules.py").write_text(RULES)
    command = ["dedupe", path, "--rules", "rules.py", "--scheduler", "local", "--out", "clusters.parquet"]
    done = subprocess.run([sys.executable, "-m", "lfkit", *command], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "WARNING" not in done.stderr
    result = pd.read_parquet(tmp_path / "clusters.parquet")
    assert table.groupby(result["cluster"])["city"].nunique().max() == 1
    assert result["cluster"].tolist() == lfkit.dedupe(path, rules=tmp_path / "rules.py")["cluster"].tolist()


def test_a_small_table_is_matched_here(client):
    table = lfkit.datasets.people(200)[0]
    pd.testing.assert_frame_equal(lfkit.dedupe(table, client=client), lfkit.dedupe(table))


def test_mistakes_are_named(client, people, tmp_path):
    table, path, _ = people
    with pytest.raises(lfkit.InputError, match="blocking is automatic"):
        lfkit.dedupe(path, blocking="city", client=client)
    with pytest.raises(lfkit.InputError, match="no column 'key'"):
        lfkit.dedupe(path, id="key", client=client)
    pd.concat([table, table[:1]]).to_parquet(tmp_path / "twice.parquet", index=False)
    with pytest.raises(lfkit.InputError, match="repeats the ids"):
        lfkit.dedupe(tmp_path / "twice.parquet", client=client)
