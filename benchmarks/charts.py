"""Draw the charts of docs/benchmarks.md from its own tables, so that each figure is written down once."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def table_under(heading):
    """Return the first table after a heading, indexed by its first column."""
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    lines = re.search(r"(^\|.*\n)+", page.split(f"# {heading}\n")[1], re.MULTILINE)[0].splitlines()
    header, _, *rows = ([cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines)
    return pd.DataFrame(rows, columns=header).set_index(header[0])


def numbers(cells):
    return [float(cell.replace(",", "")) for cell in cells]


def f1_against_answers(axes):
    table = table_under("F1 against answers")
    budgets = [name for name in table if name.isdigit()]
    for place, (name, runs) in enumerate(table.groupby(level=0, sort=False)):
        for _, run in runs.iterrows():
            style, label = ("o-", name) if run["Wrong"] == "0%" else (":", f"with {run['Wrong']} wrong")
            axes.plot(numbers(budgets), numbers(run[budgets]), style, color=f"C{place}", label=label)
    axes.set(xlabel="simulated answers", ylabel="F1", xticks=numbers(budgets), ylim=(None, 1))


def time_against_rows(axes):
    for tool, runs in table_under("Large tables").groupby(level=0, sort=False):
        label = tool if tool.startswith(("lfkit", "Splink")) else f"lfkit, {tool}"
        axes.plot(numbers(runs["rows"]), numbers(runs["seconds"]), "o-", label=label)
    axes.set(xlabel="rows of generated people", ylabel="seconds, whole process", xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:,.0f}")


if __name__ == "__main__":
    for draw in (f1_against_answers, time_against_rows):
        figure, axes = plt.subplots(figsize=(7.5, 3.4), layout="constrained")
        draw(axes)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(DOCS / f"{draw.__name__.replace('_', '-')}.png")
