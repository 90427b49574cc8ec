import pytest

import lfkit


@pytest.fixture(scope="session")
def shops():
    return lfkit.datasets.products(400)


@pytest.fixture(scope="session")
def people():
    return lfkit.datasets.people(1200)


@pytest.fixture(scope="session")
def matcher(shops):
    return lfkit.Matcher().fit(shops.left, shops.right)


@pytest.fixture(scope="session")
def deduper(people):
    return lfkit.Matcher().fit(people.records)
