"""An RDF file as a table, with a row for each subject."""

import importlib
import logging
import os
import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import polars as pl

from lfkit.errors import InputError, needing_extra
from lfkit.tables.frames import check_width, distinct_names, tidy
from lfkit.tables.reading import FilePath, Source, format_of, read_frame, read_path, unpack

if TYPE_CHECKING:
    from rdflib import Graph

FORMATS = {".nt": "nt", ".ttl": "turtle"}
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


def read_knowledge(source: Source) -> pl.DataFrame:
    """Read an RDF file by `read_rdf`, and any other table by `read_frame`."""
    if isinstance(source, str | os.PathLike) and format_of(Path(source)) in FORMATS:
        return read_rdf(source)
    return read_frame(source)


def read_rdf(path: FilePath) -> pl.DataFrame:
    """Read a local file of N-Triples (.nt) or Turtle (.ttl), perhaps compressed.

    Returns
    -------
    polars.DataFrame
        ``id`` is the subject's IRI, ``label`` its ``rdfs:label`` or else the end of its IRI, and each property is a
        column named by the end of its IRI. A resource is shown by its label, and ``|`` joins several values. Of
        literals in several languages, any English or untagged ones are kept alone. Blank nodes are left out.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "kb.nt").write_text("<urn:x:Peru> <urn:x:capital> <urn:x:Lima> .")
    ...     read_rdf(Path(folder, "kb.nt")).rows(named=True)
    [{'id': 'urn:x:Peru', 'label': 'Peru', 'capital': 'Lima'}]
    """
    require_rdflib()
    return read_path(path, lambda file: _table(_parse(file)))


def require_rdflib() -> None:
    with needing_extra("rdf", "an RDF file"):
        importlib.import_module("rdflib")


def _parse(path: Path) -> "Graph":
    import rdflib

    if format_of(path) not in FORMATS:
        raise InputError("RDF is read as N-Triples or Turtle. Name the file .nt or .ttl.")
    text = unpack(path).decode("utf-8-sig")
    # rdflib has only this switch to keep "007"^^xsd:integer as it is written.
    normalising, rdflib.NORMALIZE_LITERALS = rdflib.NORMALIZE_LITERALS, False
    # It also logs a traceback for each literal that is not of its type, although only the text is wanted here.
    log, silence = logging.getLogger("rdflib.term"), logging.Filter("nothing")
    log.addFilter(silence)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            # Given text and not a location, rdflib fetches nothing.
            return rdflib.Graph().parse(data=text, format=FORMATS[format_of(path)], publicID="file:///")
    except Exception as error:  # its parsers also raise IndexError and AssertionError
        raise InputError(f"it is not valid RDF ({' '.join(str(error).split())[:200]}). Mend it.") from error
    finally:
        rdflib.NORMALIZE_LITERALS = normalising
        log.removeFilter(silence)


def _table(graph: "Graph") -> pl.DataFrame:
    from rdflib import Literal, URIRef

    literals: dict[tuple[str, str], list[tuple[bool, str]]] = defaultdict(list)
    links: dict[tuple[str, str], list[str]] = defaultdict(list)
    for subject, predicate, value in graph:
        if isinstance(subject, URIRef) and isinstance(value, Literal):
            foreign = (value.language or "en").lower().partition("-")[0] != "en"
            literals[str(subject), str(predicate)].append((foreign, str(value)))
        elif isinstance(subject, URIRef) and isinstance(value, URIRef):
            links[str(subject), str(predicate)].append(str(value))
    cells = {cell: _preferred(found) for cell, found in literals.items()}

    def labels(iri: str) -> set[str]:
        return cells.get((iri, _LABEL)) or {_end_of(iri).replace("_", " ")}

    for cell, targets in links.items():
        cells.setdefault(cell, set()).update(min(labels(target)) for target in targets)
    subjects, properties = sorted({cell[0] for cell in cells}), sorted({cell[1] for cell in cells} - {_LABEL})
    check_width(len(properties) + 2)
    values = [map(labels, subjects), *([cells.get((one, name), set()) for one in subjects] for name in properties)]
    columns = [subjects, *(["|".join(sorted(cell)) for cell in column] for column in values)]
    names = distinct_names(["id", "label", *map(_end_of, properties)])
    return tidy(pl.DataFrame(columns, dict.fromkeys(names, pl.String), orient="col"))


def _preferred(literals: list[tuple[bool, str]]) -> set[str]:
    return {text for foreign, text in literals if not foreign} or {text for _, text in literals}


def _end_of(iri: str) -> str:
    return unquote(re.split("[/#]" if "/" in iri else "[:#]", iri.rstrip("/#"))[-1])
