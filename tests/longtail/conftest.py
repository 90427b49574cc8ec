import numpy as np
import pandas as pd
import pytest

SYLLABLES = [one + other for one in "bdfgklmnprstvz" for other in "aeiou"]


def _corpus(properties, size=60):
    """Return rows, instances and the truth. Entities come in pairs of namesakes, and every third is new."""
    rng = np.random.default_rng(0)

    def name():
        return " ".join("".join(rng.choice(SYLLABLES, 3)).title() for _ in range(2))

    labels = [name() for _ in range(size // 2)]
    things = pd.DataFrame([{"label": labels[at // 2], **properties(at, name)} for at in range(size)]).astype(str)
    kb_ids = pd.Series([f"k{at}" if at % 3 else None for at in range(size)], dtype=object)
    members = np.concatenate([rng.permutation(size) for _ in range(3)])
    rows = things.iloc[members].assign(
        id=[f"r{at:03}" for at in range(len(members))], table=np.arange(len(members)) // 10
    )
    truth = pd.DataFrame({"id": rows["id"].to_numpy(), "cluster": members, "kb_id": kb_ids[members].to_numpy()})
    return rows.reset_index(drop=True), things.assign(id=kb_ids).dropna(), truth


@pytest.fixture(scope="session")
def corpus():
    return _corpus


@pytest.fixture(scope="session")
def songs():
    return _corpus(lambda at, name: {"artist": name(), "album": name(), "releaseDate": f"{1950 + at}-03-14"})
