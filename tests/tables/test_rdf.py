import gzip

import pytest
import rdflib

from lfkit import InputError
from lfkit.tables.rdf import read_knowledge, read_rdf

TURTLE = """
@prefix : <http://example.org/kb/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Q1 rdfs:label "Peru"@en, "Pérou"@fr ; :capital :Q2 ; :language "Spanish", "Quechua" ; :code 051 ; :area [ :km 1 ] .
:Q2 rdfs:label "Lima"@es .
:New_Zealand :capital :Wellington%20City .
"""
ROWS = [
    ("http://example.org/kb/New_Zealand", "New Zealand", "Wellington City", None, None),
    ("http://example.org/kb/Q1", "Peru", "Lima", "051", "Quechua|Spanish"),
    ("http://example.org/kb/Q2", "Lima", None, None, None),
]


def test_turtle_becomes_a_row_for_each_subject(tmp_path):
    typed = TURTLE.replace("051", '"051"^^<http://www.w3.org/2001/XMLSchema#integer>')
    (tmp_path / "kb.ttl").write_text(typed, encoding="utf-8")
    table = read_rdf(tmp_path / "kb.ttl")
    assert table.columns == ["id", "label", "capital", "code", "language"]
    assert table.rows() == ROWS
    assert rdflib.NORMALIZE_LITERALS


def test_compressed_triples_read_as_the_turtle_does(tmp_path):
    triples = rdflib.Graph().parse(data=TURTLE.replace("051", '"051"'), format="turtle").serialize(format="nt")
    (tmp_path / "kb.nt.gz").write_bytes(gzip.compress(triples.encode()))
    assert read_knowledge(tmp_path / "kb.nt.gz").rows() == ROWS


def test_an_empty_graph_has_no_rows(tmp_path):
    (tmp_path / "kb.nt").write_text("")
    assert read_rdf(tmp_path / "kb.nt").shape == (0, 2)


@pytest.mark.parametrize(
    ("name", "cause"), [("kb.ttl", "not valid RDF"), ("kb.nt", "not valid RDF"), ("kb.xml", ".nt")]
)
def test_a_broken_file_is_refused_in_one_line(tmp_path, name, cause):
    (tmp_path / name).write_text("<urn:a> <urn:b>\n")
    with pytest.raises(InputError, match=cause) as refusal:
        read_rdf(tmp_path / name)
    assert "\n" not in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent"):
        read_rdf(tmp_path / "absent.ttl")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["date", "boolean", "integer"])
def test_a_literal_that_is_not_of_its_type_is_kept_in_silence(tmp_path, caplog, kind):
    (tmp_path / "kb.nt").write_text(f'<urn:a> <urn:b> "2020-13-45"^^<http://www.w3.org/2001/XMLSchema#{kind}> .')
    assert (read_rdf(tmp_path / "kb.nt")["b"].item(), caplog.text) == ("2020-13-45", "")
