"""``lfkit extract``."""

import click

from lfkit.cli import options, stored
from lfkit.cli.options import Learning


@click.group()
def extract() -> None:
    """Find entities, or the relations between them, in text."""


@extract.command()
@click.argument("texts")
@click.option("--seeds", metavar="FILE", help="Examples of each type: name,type.")
@click.option("--type", "types", metavar="NAME", multiple=True, help="A type, in the order of votes. Repeatable.")
@click.option(
    "--tagger", metavar="NAME|FOLDER", callback=options.model_name, help="A pretrained token classifier, which votes."
)
@options.encoder
@options.ids
@options.out
@options.learning
def entities(
    texts: str,
    seeds: str | None,
    types: tuple[str, ...],
    tagger: str | None,
    encoder: str | None,
    id_column: str | None,
    out: str | None,
    learning: Learning,
) -> None:
    """Find names in TEXTS, which has id and text.

    The result has id, start, end and type. Offsets count characters from 0, and the end is excluded.
    """
    _check(learning, texts, seeds, out, has_tagger=bool(tagger))

    from lfkit.extraction.entities.estimator import EntityExtractor, EntityOracle

    if learning.model:
        extractor = stored.load(learning.model, learning.rules, EntityExtractor, "id_column")
        extractor.id = id_column or extractor.id
        options.write_result(extractor.predict(texts), out)
        return
    ask = learning.who_answers(EntityOracle)
    named = types or (ask.types if isinstance(ask, EntityOracle) and not seeds else None)
    extractor = EntityExtractor(types=named, tagger=tagger, encoder=encoder, id=id_column, **learning.options)
    learning.finish(extractor.fit(texts, seeds=seeds, labels=learning.labels), ask)
    options.write_result(extractor.entities_, out)
    learning.write_report(extractor)


@extract.command()
@click.argument("sentences")
@click.option("--seeds", metavar="FILE", help="Known pairs: head,tail and perhaps label.")
@click.option("--spans", metavar="FILE", help="Entities found in SENTENCES, which then needs only id and text.")
@click.option(
    "--relation", "names", metavar="NAME", multiple=True, help="A relation, in the order of votes. Repeatable."
)
@options.encoder
@options.ids
@options.out
@options.learning
def relations(
    sentences: str,
    seeds: str | None,
    spans: str | None,
    names: tuple[str, ...],
    encoder: str | None,
    id_column: str | None,
    out: str | None,
    learning: Learning,
) -> None:
    """Find the relation between two marked entities.

    SENTENCES has id, text, head_start, head_end, tail_start and tail_end. The result has id and label, a line for
    each relation found.
    """
    _check(learning, sentences, seeds, out, spans)

    from lfkit.extraction.relations.estimator import RelationExtractor, RelationOracle
    from lfkit.extraction.relations.pairs import pair_entities

    marked = pair_entities(sentences, spans, id=id_column) if spans else sentences
    if learning.model:
        extractor = stored.load(learning.model, learning.rules, RelationExtractor, "id_column", "spans")
        extractor.id = None if spans else id_column or extractor.id
        options.write_result(extractor.predict(marked), out)
        return
    ask = learning.who_answers(RelationOracle)
    named = names or (ask.relations if isinstance(ask, RelationOracle) else None)
    extractor = RelationExtractor(relations=named, encoder=encoder, id=None if spans else id_column, **learning.options)
    learning.finish(extractor.fit(marked, seeds=seeds, labels=learning.labels), ask)
    options.write_result(extractor.relations_, out)
    learning.write_report(extractor)


def _check(
    learning: Learning,
    texts: str,
    seeds: str | None,
    out: str | None,
    spans: str | None = None,
    *,
    has_tagger: bool = False,
) -> None:
    given = [seeds, has_tagger, learning.rules, learning.labels, learning.has_answers, learning.model]
    if not any(given):
        raise click.UsageError("there is nothing to learn from; give --seeds, --rules, --labels or a --budget")
    learning.check_files([out], [texts, seeds, spans])
