"""``lfkit repair``."""

import click

from lfkit.cli import options, stored
from lfkit.cli.console import say_at_the_end
from lfkit.cli.options import Learning
from lfkit.tables.addresses import shown


@click.command()
@click.argument("table")
@options.out
@click.option("--changes", metavar="FILE", help="Also write each change, with its old value, rule and confidence.")
@click.option("--suggestions", metavar="FILE", help="Also write the fixes that were not made for lack of evidence.")
@click.option("--protect", metavar="COLUMN", multiple=True, help="Never change this column.")
@click.option("--fds", metavar="FILE", help="Functional dependencies: the columns lhs and rhs, where | joins columns.")
@click.option("--master", metavar="FILE", help="Trusted records: a table, or RDF (.nt or .ttl).")
@options.learning
def repair(
    table: str,
    out: str | None,
    changes: str | None,
    suggestions: str | None,
    protect: tuple[str, ...],
    fds: str | None,
    master: str | None,
    learning: Learning,
) -> None:
    """Mend the wrong cells of a table.

    The result is the whole table, with every other cell as it was. --oracle takes the clean table, and --labels
    takes its first rows, or right values in the columns row, column and new.
    """
    learning.check_files([out, changes, suggestions], [table, fds, master])

    from lfkit.repair.repairer import Repairer, RepairOracle
    from lfkit.tables.writing import together

    if learning.model:
        repairer = stored.load(learning.model, learning.rules, Repairer, "changes", "suggestions")
        repaired = repairer.repaired(table)
    else:
        ask = learning.who_answers(RepairOracle)
        repairer = Repairer(fds=fds, master=master, protect=protect, **learning.options).fit(
            table, labels=learning.labels
        )
        learning.finish(repairer, ask)
        repaired = repairer.repaired_
    with together():
        for path, listed in ((changes, repaired.changes), (suggestions, repaired.suggestions)):
            if path:
                options.write_result(listed.replace("", None), path)
        if out:
            repaired.write(out)
        else:
            options.print_bytes(repaired.csv_bytes())
    say_at_the_end(
        f"Changed {len(repaired.changes):,} cells, and wrote the table to {shown(out or 'standard output')}."
    )
    learning.write_report(repairer)
