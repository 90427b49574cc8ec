"""Two tables of which few records have a partner, and many a look-alike."""

import numpy as np
import pandas as pd
import pytest

import lfkit

TRADES = ["retail", "media", "freight", "textiles", "labs", "dental", "bakery", "motors", "brewing", "print"]


def words(rng, n):
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return np.array(["".join(rng.choice(syllables, 3)) for _ in range(n)], object)


def firms(rng, n):
    """Names of two founders and a trade, each of which other firms have too."""
    founders = words(rng, n // 12)
    names = rng.choice(founders, n) + " " + rng.choice(founders, n) + " " + rng.choice(np.array(TRADES, object), n)
    table = pd.DataFrame({"name": names + " services ltd"})
    return table[~table["name"].map(lambda name: frozenset(name.split())).duplicated()]


def shops(rng, n):
    """Shops of their own names, about eight to an address."""
    sites = n // 8
    site = rng.integers(sites, size=n)
    return pd.DataFrame(
        {
            "name": words(rng, n) + " " + rng.choice(np.array(TRADES, object), n),
            "address": (words(rng, sites) + " road")[site],
            "postcode": np.array([f"EH{at % 17 + 1} {at % 9}{chr(65 + at // 9)}Q" for at in range(sites)])[site],
            "latitude": (55.9 + rng.random(sites) / 10)[site] + rng.normal(0, 1e-4, n),
            "longitude": (-3.2 + rng.random(sites) / 10)[site] + rng.normal(0, 1e-4, n),
        }
    )


def overlapping(table, shared):
    """Deal the rows to two tables. The right one also has the left one's first few, each with a slip in its name."""
    table = table.reset_index(drop=True).reset_index(names="id")
    left = table[::2]
    again = left[:shared].assign(name=left["name"][:shared].str[:-1])
    return left, pd.concat([table[1::2], again], ignore_index=True)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("make", [firms, shops])
def test_look_alikes_are_not_matched_for_lack_of_better(make, seed):
    left, right = overlapping(make(np.random.default_rng(seed), 1000), shared=0)
    assert len(lfkit.match(left, right)) < 0.05 * len(left)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("make", [firms, shops])
def test_a_few_matches_are_found_among_look_alikes(make, seed):
    matcher = lfkit.Matcher().fit(*overlapping(make(np.random.default_rng(seed), 1000), shared=30))
    right = (matcher.matches_["left_id"] == matcher.matches_["right_id"]).sum()
    assert matcher.partners_ == "1:1"
    assert right >= 25
    assert right >= 0.7 * len(matcher.matches_)


def test_a_lone_candidate_is_no_match_merely_because_blocking_gave_it_no_rival():
    people = lfkit.datasets.people(3000)
    distinct = people.records[~people.clusters["cluster"].duplicated()]
    left, right = distinct[::2], distinct[1::2]
    again = left.dropna()[:30].assign(city=None)
    matches = lfkit.match(left, pd.concat([right, again]), blocking=["phone", "email"])
    assert (matches["left_id"] == matches["right_id"]).sum() == len(again)
    assert (matches["left_id"] != matches["right_id"]).sum() <= 5
