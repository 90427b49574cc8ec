"""The command line: arguments in, files out.

Each command imports what it needs when it runs, which keeps ``lfkit --help`` quick.
"""

import click

from lfkit.cli import align, combine, demo, discover, explain, extract, matching, repair
from lfkit.cli.console import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="lfkit")
def main() -> None:
    """Data integration by rules instead of labelled data."""


main.add_command(matching.match)
main.add_command(matching.dedupe)
main.add_command(matching.link)
main.add_command(matching.evaluate)
main.add_command(discover.discover)
main.add_command(align.align)
main.add_command(repair.repair)
main.add_command(extract.extract)
main.add_command(combine.combine)
main.add_command(explain.explain)
main.add_command(demo.demo)
