"""Lines of business news, each of which names two people, companies or towns."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from lfkit.datasets import words
from lfkit.datasets.draws import Draws, check_size, compounds

_SEEDS_PER_TYPE = 10

# The types of the two names, their relation, and the words that may stand between the names and after the second.
_PHRASES = {
    ("company", "company", "acquired"): """
        has bought _|bought _|acquired _|has acquired its rival _|took over _|completed its takeover of _|snapped up _
        |paid a record sum for _|now owns _|closed a deal to buy _|swallowed _|has made _ a subsidiary""",
    ("company", "company", "none"): """
        has sued _|competes with _|supplies parts to _|bought parts from _|dropped its plan to buy _|outsold _
        |denied that it has acquired _|signed a deal with _|lost a contract to _|paid damages to _|has made _ an offer
        |gave up its takeover of _|shares a warehouse with _|acquired a licence from _""",
    ("person", "company", "works_for"): """
        works for _|has joined _|runs _|is an engineer at _|was hired by _|became head of sales at _|now leads _
        |was named chief of _|speaks for _|has spent ten years at _""",
    ("person", "company", "none"): """
        has sued _|wrote a book about _|turned down a job at _|bought shares in _|never joined _|criticised _
        |runs a campaign against _|is a customer of _""",
    ("company", "town", "based_in"): """
        is based in _|has its head office in _|moved its headquarters to _|is run from _|has made _ its home
        |is headquartered in _""",
    ("company", "town", "none"): "ships to _|closed a shop in _|will not move to _|held a fair in _|sells well in _",
    ("person", "town", "none"): "gave a talk in _|grew up in _|flew to _|was seen in _",
}
_OPENINGS = "|||Reports say that |On Monday |In March |Last Friday, |It emerged that |As expected, |Since Easter, "
_ENDINGS = "|||, the Gazette reports| this year|, analysts say| after all|, to general surprise|, as of June"


class News(NamedTuple):
    texts: pd.DataFrame
    seeds: pd.DataFrame
    entities: pd.DataFrame
    sentences: pd.DataFrame
    relations: pd.DataFrame


def news(n: int = 1000, *, random_state: int | None = 0) -> News:
    """Generate one-line news about invented people, companies and towns, from templates.

    Some companies are named after a person or a town, and not every capitalised word is a name. The words of a
    relation also turn up where it does not hold, as in "bought parts from".

    Parameters
    ----------
    n : int
        The number of texts.
    random_state : int

    Returns
    -------
    texts : pandas.DataFrame
        id, text.
    seeds : pandas.DataFrame
        name, type: up to ten names of each of the types company, person and town.
    entities : pandas.DataFrame
        id, start, end, type: every name.
    sentences : pandas.DataFrame
        id, text, head_start, head_end, tail_start, tail_end, head_type, tail_type: each text with its two names
        marked, as `lfkit.extraction.pair_entities` gives it.
    relations : pandas.DataFrame
        id, label: acquired, based_in, works_for or none for each sentence.

    Examples
    --------
    >>> sample = news(100)
    >>> len(sample.texts), len(sample.entities), sorted(set(sample.relations["label"]))
    (100, 200, ['acquired', 'based_in', 'none', 'works_for'])
    """
    check_size(n)
    lines = _lines(Draws(np.random.default_rng(random_state), n))
    names = pl.concat(
        lines.select("id", name=side, **{part: f"{side}_{part}" for part in ("start", "end", "type")})
        for side in ("head", "tail")
    )
    seeds = names.select("name", "type").unique(maintain_order=True).group_by("type", maintain_order=True)
    spans = ["head_start", "head_end", "tail_start", "tail_end"]
    marked = lines.with_columns(id=pl.format("{}:{}-{}:{}-{}", "id", *spans))
    return News(
        lines.select("id", "text").to_pandas(),
        seeds.head(_SEEDS_PER_TYPE).select("name", "type").to_pandas(),
        names.drop("name").sort("id", "start").to_pandas(),
        marked.select("id", "text", *spans, "head_type", "tail_type").to_pandas(),
        marked.select("id", "label").to_pandas(),
    )


def _lines(draw: Draws) -> pl.DataFrame:
    phrases = pl.DataFrame(
        [(*kind, *f" {phrase.strip()}".split("_")) for kind, text in _PHRASES.items() for phrase in text.split("|")],
        schema=["head_type", "tail_type", "label", "between", "after"],
        orient="row",
    )
    names = _names(Draws(draw.rng, 20 + draw.size // 3))
    lines = phrases[draw.integer(0, phrases.height)].with_columns(opening=draw.pick(_OPENINGS.split("|")))
    first = draw.popular(range(names.height))
    rows = {"head": first, "tail": (first + draw.integer(1, names.height)) % names.height}
    lines = lines.with_columns(
        pl.coalesce(pl.when(pl.col(f"{side}_type") == kind.name).then(kind) for kind in names[row]).alias(side)
        for side, row in rows.items()
    )
    parts = ["opening", "head", "between", "tail"]
    ends = [pl.sum_horizontal(pl.col(parts[:count]).str.len_chars()).cast(pl.Int64) for count in (1, 2, 3, 4)]
    return lines.with_columns(
        id=pl.format("N{}", pl.int_range(pl.len()) + 1),
        text=pl.concat_str(*parts, "after", pl.lit(draw.pick(_ENDINGS.split("|"))), pl.lit(".")),
        **dict(zip(["head_start", "head_end", "tail_start", "tail_end"], ends, strict=True)),
    )


def _names(draw: Draws) -> pl.DataFrame:
    surnames = compounds(draw.rng, words.SURNAME_STARTS, words.SURNAME_ENDS)
    towns = compounds(draw.rng, words.PLACE_STARTS, words.TOWN_ENDS)
    brand = draw.pick(compounds(draw.rng, words.BRAND_STARTS, words.BRAND_ENDS))
    trade = draw.pick([" Group", " Labs", " Motors", " Foods", " Systems", " Bank"])
    named_after = draw.sometimes(0.5, draw.pick(surnames), pl.lit(draw.pick(towns)))
    return pl.select(
        person=draw.popular(words.FIRST_NAMES) + " " + draw.pick(surnames),
        company=draw.sometimes(0.3, named_after + trade, draw.sometimes(0.4, brand + trade, pl.lit(brand))),
        town=draw.pick(["", "", "", "", "Port ", "New "]) + draw.pick(towns),
    )
