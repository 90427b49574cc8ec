import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import lfkit
from lfkit.extraction import EntityExtractor, RelationExtractor

NEWS, LATER = lfkit.datasets.news(200), lfkit.datasets.news(60, random_state=1)


@pytest.fixture(scope="module")
def names():
    return EntityExtractor().fit(NEWS.texts, seeds=NEWS.seeds)


@pytest.fixture(scope="module")
def relations():
    labels = NEWS.sentences[["id"]].merge(NEWS.relations, how="left").fillna("none")
    return RelationExtractor().fit(NEWS.sentences, labels=labels.head(180))


def rows(frame):
    return set(frame.itertuples(index=False, name=None))


def f1(found, truth):
    return 2 * len(rows(found) & rows(truth)) / (len(found) + len(truth))


def test_the_fitted_texts_get_the_fitted_names(names):
    pd.testing.assert_frame_equal(names.predict(NEWS.texts), names.entities_)


def test_new_texts_are_read_about_as_well_as_the_fitted_ones(names, relations):
    assert f1(names.predict(LATER.texts), LATER.entities) > 0.9 * f1(names.entities_, NEWS.entities) > 0.3
    assert f1(relations.predict(LATER.sentences), LATER.relations.query("label != 'none'")) > 0.8


def test_a_text_alone_is_read_as_in_a_batch(names, relations):
    for extractor, table in [(names, LATER.texts.head(6)), (relations, LATER.sentences.head(6))]:
        alone = [rows(extractor.predict(table.iloc[[at]])) for at in range(len(table))]
        assert set().union(*alone) == rows(extractor.predict(table)) != set()


def test_no_texts_and_blank_ones_have_no_names(names, relations):
    for texts in (LATER.texts.head(0), pd.DataFrame({"text": [None, " "]})):
        assert names.predict(texts).shape == (0, 4)
    assert relations.predict(LATER.sentences.head(0)).shape == (0, 2)


def test_seeds_vote_in_new_sentences():
    spans = {"head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11}
    seeds = pd.DataFrame({"head": ["Ann", "Eve", "Kim"], "tail": ["Bob", "Tom", "Lee"], "label": ["wed", "no", "wed"]})
    extractor = RelationExtractor().fit(pd.DataFrame({"text": ["Ann wed Bob", "Eve saw Tom"], **spans}), seeds=seeds)
    assert rows(extractor.predict(pd.DataFrame({"text": ["Joe met Sam", "Lee met Kim"], **spans}))) == {(1, "wed")}


def test_predicting_needs_a_fit():
    for extractor in (EntityExtractor(), RelationExtractor()):
        with pytest.raises(NotFittedError):
            extractor.predict(LATER.sentences)
