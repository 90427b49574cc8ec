"""Fill in templates. Every value is escaped, and none can run long or reorder the text around it."""

import math
import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from lfkit.crowd.formulas import in_words
from lfkit.crowd.marks import gist, one_line
from lfkit.display.cards import fields_of, filled, marked, pair_card

_LONGEST_TEXT, _LONGEST_SENTENCE = 400, 1000
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_OWN_DIRECTION = re.compile(f"((?<=“)[^”]*[{_RTL}][^”]*|[{_RTL}]+(?: [{_RTL}]+)*)")
_SUREST = 0.9998  # the ends of the scale of odds


def render(template: str, **values: Any) -> str:
    """Fill in a template, named by its path in the package.

    Examples
    --------
    >>> from lfkit.engine.explanation import Explanation
    >>> why = Explanation(("<b>",), "match", "match", 0.9, {"label model": 0.9}, (), "the models")
    >>> "&lt;b&gt;" in render("display/explanation.html", why=why)
    True
    """
    return _environment().get_template(template).render(values)


def percent(share: float) -> str:
    """Write a share so that only none reads as 0%, and only all as 100%.

    Examples
    --------
    >>> [percent(share) for share in (0, 1e-5, 0.25, 0.99999, 1, math.nan)]
    ['0%', '<0.1%', '25.0%', '>99.9%', '100%', 'n/a']
    """
    if math.isnan(share):
        return "n/a"
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def _by_odds(probability: float) -> float:
    """Return a probability's place from 0 to 100, on a scale where equal evidence takes equal steps."""
    bounded = min(max(float(probability), 1 - _SUREST), _SUREST)
    return round(50 + 50 * math.log(bounded / (1 - bounded)) / math.log(_SUREST / (1 - _SUREST)), 2)


def _sentence(text: str) -> Markup:
    """Return English in which no right-to-left name can reorder the words and signs around it."""
    parts = _OWN_DIRECTION.split(one_line(text[:_LONGEST_SENTENCE]) + "…" * (len(text) > _LONGEST_SENTENCE))
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(part) if at % 2 else escape(part) for at, part in enumerate(parts)
    )


def _plain(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return one_line(value[:_LONGEST_TEXT]) + "…" * (len(value) > _LONGEST_TEXT)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("lfkit", "."),
        autoescape=True,
        finalize=_plain,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "by_odds": _by_odds, "thousands": "{:,}".format}
    environment.filters |= {"fields_of": fields_of, "marked": marked, "pair_card": pair_card, "filled": filled}
    environment.filters |= {"gist": gist, "in_words": in_words, "sentence": _sentence}
    environment.tests["nan"] = math.isnan
    return environment
