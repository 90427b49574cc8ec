import numpy as np
import pandas as pd
import polars as pl
import pytest

import lfkit
from lfkit.engine.combining import Combiner
from lfkit.extraction import EntityExtractor, RelationExtractor, extract_entities
from lfkit.learning.pretrained import encode

pytestmark = pytest.mark.slow
ENCODER, TAGGER = "sentence-transformers/all-MiniLM-L6-v2", "dslim/bert-base-NER"
TEXTS = pd.DataFrame({"id": [*"abc"], "text": ["Zoë Baker flew to São Paulo.", "", "It rained."]})


@pytest.fixture(scope="module")
def reference():
    import transformers

    return transformers.AutoTokenizer.from_pretrained(ENCODER), transformers.AutoModel.from_pretrained(ENCODER)


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    path = tmp_path_factory.mktemp("encoder")
    for part in reference:
        part.save_pretrained(path)
    return path


def saved(fitted, path):
    """Yield the estimator as loaded with its fitted part, and as fitted again without it."""
    lfkit.save(fitted, path)
    yield lfkit.load(path)
    next(path.glob("fitted-*")).unlink()
    with pytest.warns(lfkit.LfkitWarning, match="fitted again"):
        yield lfkit.load(path)


def test_a_text_is_the_mean_of_its_tokens_whatever_is_beside_it(reference, folder):
    tokenizer, model = reference
    expected = model(**tokenizer("a red kite", return_tensors="pt")).last_hidden_state[0, 1:-1].mean(0).detach().numpy()
    vectors = encode(folder, pl.Series(["a red kite", None, "word " * 2000, "a red kite"]))
    assert np.allclose(vectors[[0, 3]], expected, atol=1e-4)
    assert not vectors[1].any()


def test_an_encoder_knows_words_that_the_items_never_had(folder, tmp_path):
    words = {"animal": "dog cat horse cow sheep goat pig wolf fox", "fruit": "apple pear plum peach grape lemon fig"}
    rows = [
        (f"{word}{at}", f"{start} {word}", label)
        for label in words
        for word in words[label].split()
        for at, start in enumerate(["look at this", "here is one", "I saw the"])
    ]
    table = pd.DataFrame(rows, columns=["item", "text", "label"]).assign(source="list")
    fitted = Combiner(encoder=folder).fit(table, items=table[["item", "text"]])
    new = pd.DataFrame({"item": [1, 2], "text": ["look at this tiger", "look at this mango"]})
    for combiner in saved(fitted, tmp_path):
        assert combiner.predict(items=new)["label"].tolist() == ["animal", "fruit"]


def test_a_tagger_needs_no_seeds_and_takes_the_names_of_the_types():
    assert extract_entities(TEXTS, tagger=TAGGER).to_numpy().tolist() == [["a", 0, 9, "PER"], ["a", 18, 27, "LOC"]]
    assert extract_entities(TEXTS, tagger=TAGGER, types=["person"]).to_numpy().tolist() == [["a", 0, 9, "person"]]


def test_a_tagger_that_means_something_else_by_a_type_does_not_overrule_the_seeds():
    places = ["nearby", "downtown", "around here", "close by", "next door"]
    texts = pd.DataFrame({"text": [f"find a cafe {place}" for place in places]})
    assert len(extract_entities(texts, seeds=pd.DataFrame({"name": places, "type": "location"}), tagger=TAGGER)) == 5


def test_a_saved_extractor_tags_new_and_long_texts(folder, tmp_path):
    new = pd.DataFrame({"id": ["n"], "text": ["It rained. " * 120 + "Then Omar left."]})
    for extractor in saved(EntityExtractor(tagger=TAGGER, encoder=folder).fit(TEXTS), tmp_path):
        assert extractor.predict(new).to_numpy().tolist() == [["n", 1325, 1329, "PER"]]
        assert extractor.predict(new[:0]).empty


def test_an_encoder_carries_labels_to_other_wordings_of_a_relation(folder, tmp_path):
    def sentences(verbs):
        texts = pd.DataFrame({"id": verbs, "text": [f"Ann {verb} Bob" for verb in verbs]})
        ends = texts["text"].str.len()
        return texts.assign(head_start=0, head_end=3, tail_start=ends - 3, tail_end=ends)

    verbs = ["married", "wedded", "is the wife of", "kicked", "phoned", "painted"]
    labels = pd.DataFrame({"id": verbs, "label": ["spouse"] * 3 + ["none"] * 3})
    for extractor in saved(RelationExtractor(encoder=folder).fit(sentences(verbs), labels=labels), tmp_path):
        assert extractor.predict(sentences(["marries", "punched"]))["id"].tolist() == ["marries"]


def test_a_wrong_model_is_refused(folder, tmp_path):
    with pytest.raises(lfkit.InputError, match="not trained to classify tokens"):
        extract_entities(TEXTS, tagger=folder)
    with pytest.raises(lfkit.InputError, match="cannot load the model"):
        extract_entities(TEXTS, tagger=tmp_path)
