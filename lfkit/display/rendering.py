"""Fill in templates. Every value is escaped, and none can run long or reorder the text around it."""

import math
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lfkit.crowd.marks import one_line
from lfkit.display.cards import fields_of, marked, pair_card

_LONGEST_TEXT = 400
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
    environment.filters |= {"fields_of": fields_of, "marked": marked, "pair_card": pair_card}
    environment.tests["nan"] = math.isnan
    return environment
