import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

import lfkit
from lfkit.matching.resolving.clustering import cluster


def same_partition(one, other):
    return (pd.factorize(np.asarray(one))[0] == pd.factorize(np.asarray(other))[0]).all()


def test_one_bad_link_does_not_join_two_clusters():
    first, second = np.array([0, 0, 1, 3, 3, 4, 2, 0, 1]), np.array([1, 2, 2, 4, 5, 5, 3, 4, 5])
    links = np.array([0.99] * 6 + [0.9, 0.01, 0.01])
    assert same_partition(cluster(6, first, second, links, 0.5), [0, 0, 0, 1, 1, 1])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(2, 9), st.integers(0, 10_000))
def test_with_every_pair_known_it_is_average_linkage(size, seed):
    first, second = np.triu_indices(size, 1)
    links = np.random.default_rng(seed).random(len(first))
    expected = fcluster(linkage(1 - links, "average"), 0.5, "distance")
    assert same_partition(cluster(size, first, second, links, 0.5), expected)


@pytest.mark.parametrize("n_sources", [3, 100])
def test_records_of_one_source_stay_apart(n_sources):
    first, second = np.triu_indices(2 * n_sources, 1)
    sources = np.arange(2 * n_sources) % n_sources
    labels = cluster(len(sources), first, second, np.full(len(first), 0.9), 0.5, sources)
    assert len(set(zip(labels, sources, strict=True))) == len(sources)
    assert len(set(labels)) <= n_sources


def test_a_cluster_is_fused_into_its_best_supported_values():
    table = pd.DataFrame(
        {
            "name": ["Ann Marie Lee", "ANN MARIE LEE", "Ann Marie Lee", "An Marie Lee", "Bo Chan"],
            "phone": [None, "555-0101", "555-0101", "555-0101", None],
            "visits": [3, 3, 4, 3, 1],
        }
    )
    entities = lfkit.Matcher().fit(table).entities()
    assert entities.fillna("").to_numpy().tolist() == [[0, "Ann Marie Lee", "555-0101", 3], [1, "Bo Chan", "", 1]]


def test_two_tables_are_fused_with_their_ids():
    left = pd.DataFrame({"id": ["a", "b"], "name": ["Ada Byron", "Alan Turing"], "born": [1815, 1912]})
    right = pd.DataFrame({"id": ["x"], "Name": ["Alan Turing"], "email": ["alan@example.org"]})
    assert lfkit.Matcher().fit(left, right).entities().astype(object).fillna("").to_numpy().tolist() == [
        [0, "a", "", "Ada Byron", 1815, ""],
        [1, "b", "x", "Alan Turing", 1912, "alan@example.org"],
    ]
