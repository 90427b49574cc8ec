"""Households, colleagues and namesakes in tables with few columns."""

import numpy as np
import pandas as pd
import pytest

import lfkit


def invented_words(rng, size):
    syllables = np.array([one + other for one in "bdfghklmnprstvwz" for other in "aeiou"])
    return np.array(["".join(word).title() for word in rng.choice(syllables, (size, 3))])


def with_duplicates(rng, persons, share):
    """Repeat some of the rows, with a letter of the family name doubled in half of those."""
    again = persons.sample(frac=share, random_state=0)
    again["family"] = again["family"].where(rng.random(len(again)) < 0.5, again["family"] + again["family"].str[-1])
    records = pd.concat([persons, again])
    truth = pd.DataFrame({"id": range(len(records)), "cluster": records.index})
    return records.assign(id=range(len(records))), truth


@pytest.mark.parametrize(("per_address", "share_a_name"), [(3, True), (25, False)], ids=["households", "colleagues"])
def test_people_at_one_address_stay_apart(per_address, share_a_name):
    rng, size = np.random.default_rng(1), 1500
    place = np.arange(size) // per_address
    streets = [f"{number} {name} Road" for number, name in enumerate(invented_words(rng, size), 1)]
    persons = pd.DataFrame(
        {
            "given": rng.choice(invented_words(rng, 600), size),
            "family": invented_words(rng, size)[place if share_a_name else np.arange(size)],
            "street": np.array(streets)[place],
        }
    )
    records, truth = with_duplicates(rng, persons, 0.2)
    scores = lfkit.evaluate(lfkit.dedupe(records), truth)
    assert scores["precision"] > 0.9
    assert scores["recall"] > 0.9


def test_namesakes_with_other_emails_stay_apart():
    rng, size = np.random.default_rng(2), 6000
    given, family = (invented_words(rng, 2000)[(2000 * rng.random(size) ** 4).astype(int)] for _ in range(2))
    emails = [f"{one}{other}@mail.example".lower() for one, other in invented_words(rng, 2 * size).reshape(-1, 2)]
    records, truth = with_duplicates(rng, pd.DataFrame({"given": given, "family": family, "email": emails}), 0.2)
    scores = lfkit.evaluate(lfkit.dedupe(records), truth)
    assert scores["precision"] > 0.9
    assert scores["recall"] > 0.9
