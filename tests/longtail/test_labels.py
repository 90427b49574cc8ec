"""Labels that the tables write in another way than the knowledge base."""

import numpy as np
import pandas as pd
import pytest

import lfkit
from lfkit.longtail import Discoverer

SYLLABLES = [one + other for one in "bdfgklmnprstvz" for other in "aeiou"]


def names(size):
    rng = np.random.default_rng(0)
    return pd.Series(["".join(rng.choice(SYLLABLES, 4)).title() for _ in range(size)])


def instances(labels):
    return pd.DataFrame({"id": labels.to_numpy(), "label": labels.to_numpy()})


def links(rows, kb):
    return lfkit.discover(rows, kb)["kb_id"].fillna("new").tolist()


@pytest.mark.parametrize("form", ["{} Holdings Limited", "{}: a short history", "Municipality of {}"])
def test_what_the_tables_add_to_labels_is_learned(form):
    known, new = names(60)[:50], names(60)[50:]
    labels = [*known[:20], *known[20:30].map(form.format), *new, *new.map(form.format)]
    found = lfkit.discover(pd.DataFrame({"label": labels}), instances(known))
    assert found["kb_id"].fillna("new").tolist() == [*known[:30], *["new"] * 20]
    assert found["cluster"][30:40].tolist() == found["cluster"][40:].tolist()
    assert found["cluster"].nunique() == 40


def test_what_the_tables_leave_out_of_labels_is_learned():
    short = names(60)
    known = pd.concat([short[:40], short[40:50] + " International Airport"])
    assert links(pd.DataFrame({"label": short[20:]}), instances(known)) == [*known[20:], *["new"] * 10]


def test_an_ending_that_makes_another_instance_in_the_knowledge_base_is_kept():
    first = names(60)
    known = pd.concat([first, first[:30] + " Returns Again"])
    rows = pd.DataFrame({"label": [*known[40:70], *first[30:40] + " Returns Again"]})
    assert links(rows, instances(known))[30:] == ["new"] * 10


def test_later_rows_are_read_by_what_the_fit_learned():
    known = names(50)
    fitted = Discoverer().fit(pd.DataFrame({"label": [*known[:20], *known[20:30] + " Holdings"]}), instances(known))
    later = pd.DataFrame({"label": [known[40] + " Holdings"]})
    assert fitted.predict(later, instances(known))["kb_id"].tolist() == [known[40]]


def test_a_table_that_puts_surnames_first_is_turned_round():
    kb = instances(pd.Series(["Marie Curie", "Niels Bohr", "Lise Meitner", "Paris"]))
    turned = ["Curie, Marie", "Bohr, Niels", "Meitner, Lise", "Noether, Emmy"]
    rows = pd.DataFrame({"table": [1, 1, 1, 1, 2, 2], "label": [*turned, "Emmy Noether", "Paris, France"]})
    found = lfkit.discover(rows, kb)
    assert found["kb_id"].fillna("new").tolist() == [*kb["id"][:3], "new", "new", "Paris"]
    assert found["cluster"][3] == found["cluster"][4]


def test_an_article_after_a_comma_is_dropped():
    rows = pd.DataFrame({"label": ["Sims, The", "The Sims"]})
    assert Discoverer().fit(rows, instances(names(3))).explain(0, 1).features["similarity_label"] == 1


@pytest.mark.parametrize(("n_labels", "outweighs"), [(340, True), (20, False)])
def test_an_instances_very_label_outweighs_an_outdated_value_only_where_namesakes_are_rare(n_labels, outweighs):
    words = names(800)
    labels = [*words[:60], *np.resize(words[60 : 60 + n_labels], 340)]
    kb = pd.DataFrame({"label": labels, "owner": words[400:].to_numpy()})
    rows = kb[:60].copy()
    rows.loc[0, "owner"] = "Acme"
    assert (Discoverer().fit(rows, kb).explain_link(0, 0).features["score"] > 0.5) == outweighs
