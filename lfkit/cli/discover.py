"""``lfkit discover``."""

from pathlib import Path

import click

from lfkit.cli import cluster, options, stored
from lfkit.cli.console import say_at_the_end
from lfkit.cli.options import Learning


@click.command()
@click.argument("rows")
@click.option("--kb", required=True, metavar="FILE", help="The knowledge base: a table, N-Triples or Turtle.")
@options.out
@options.ids
@click.option("--entities", metavar="FILE", help="Also write one fused record for each cluster.")
@click.option("--facts", metavar="FILE", help="Also write each fused value with the rows that support it.")
@click.option("--rdf", metavar="FILE.nt|FILE.ttl", help="Also write the new entities as RDF.")
@click.option("--explain", metavar="ID ID", nargs=2, multiple=True, help="Print why two rows are one entity or not.")
@click.option("--explain-link", metavar="ID KB_ID", nargs=2, multiple=True, help="The same for a row and an instance.")
@options.learning
@cluster.scheduler
def discover(
    rows: str,
    kb: str,
    out: str | None,
    id_column: str | None,
    entities: str | None,
    facts: str | None,
    rdf: str | None,
    explain: list[tuple[str, str]],
    explain_link: list[tuple[str, str]],
    learning: Learning,
    scheduler: str | None,
) -> None:
    """Find the entities that web tables have and a knowledge base lacks.

    ROWS is a table of label, table and properties, or a folder of raw tables. The result has id, cluster and
    kb_id, which is blank for a new entity.
    """
    if rdf:
        from lfkit.longtail.entities import check_rdf_output

        check_rdf_output(rdf)
    learning.check_files([out, entities, facts, rdf], [rows, kb, *map(str, Path(rows).expanduser().glob("*"))])

    from lfkit.api import discoverer_on
    from lfkit.longtail import Discoverer, DiscoveryOracle
    from lfkit.tables.writing import together

    client = click.get_current_context().with_resource(cluster.connected(scheduler))
    if learning.model:
        usable = ("kb", "id_column", "entities", "facts", "rdf", "explain", "explain_link")
        fitted = stored.load(learning.model, learning.rules, Discoverer, *usable)
        fitted.id = options.split_ids(id_column) or fitted.id
        found = fitted.applied(rows, kb)
    else:
        ask = learning.who_answers(DiscoveryOracle)
        found = discoverer_on(client, id=options.split_ids(id_column), **learning.options)
        found.fit(rows, kb, labels=learning.labels)
        learning.finish(found, ask)
    with together():
        options.write_result(found.clusters_, out)
        if entities:
            options.write_result(found.entities(), entities)
        if facts:
            options.write_result(found.facts(), facts)
        if rdf:
            found.write_rdf(rdf)
    for told in [*(found.explain(*pair) for pair in explain), *(found.explain_link(*pair) for pair in explain_link)]:
        click.echo(told, err=not out)
    known = found.clusters_.drop_duplicates("cluster")["kb_id"].notna()
    say_at_the_end(f"{len(found.clusters_):,} rows gave {len(known):,} entities, of which {(~known).sum():,} are new.")
    learning.write_report(found)
