"""What a few rules add on four hard sets, and how long `set_rules` takes.

A model wrote the rules from reading samples of the records, and saw each set's F1 as it revised them.
"""

import time
import warnings

from harness import print_header, print_row, shared
from matching import tables, truth

import lfkit
from lfkit import MATCH, NON_MATCH, rule


def found(pair, column, pattern):
    """True where both records have the same first match of a pattern, and false where they have two."""
    return pair.left(column).extract(pattern) == pair.right(column).extract(pattern)


def lone(pair, column, pattern):
    """True where just one of the records has the pattern."""
    left, right = (side(column).contains(pattern, regex=True) for side in (pair.left, pair.right))
    return (left & ~right) | (~left & right)


def unless_unknown(condition):
    return lfkit.Condition.certain(~condition.false)


MODEL = r"(\b[ev]\d-\d{3}\w?-\w{4}|\b\d{3,4}[pmw]\b|\bi\d{4}-\d{4}|(?<=[\w] )(?:23|30|34)\d\d\b)"
CHIP = r"i[357][ -](\d{3,4})"
NOTEBOOKS = [
    rule(MATCH, name="same model and chip")(
        lambda p: found(p, "title", MODEL) & unless_unknown(found(p, "title", CHIP))
    ),
    rule(NON_MATCH, name="other model or chip")(lambda p: ~found(p, "title", MODEL) | ~found(p, "title", CHIP)),
]

LINE = (
    r"([nmu][1-4]0[123]|(?:\b|(?<=ljd))[csvp]\d[05][cm]?\b|rainbow|basic|premium|speed|glide|\bfit\b|dual|extrem|ultra|se9|101|"
    r"galaxy \w+|\d{3,4}x\b|gqx|ca1)"
)
STICK, MICRO = r"^.{0,60}(?:usb|drive|stick|cruzer|traveler|usm)", r"micro ?sd"


def same_kind(pair):
    return pair.equal("brand") & pair.equal("size") & ~lone(pair, "name", STICK) & ~lone(pair, "name", MICRO)


STORAGE = [
    rule(MATCH, name="same line")(lambda p: same_kind(p) & found(p, "name", LINE)),
    rule(MATCH, name="same kind and alike")(
        lambda p: same_kind(p) & unless_unknown(found(p, "name", LINE)) & (p.similarity("name") > 0.12)
    ),
    rule(NON_MATCH, name="other brand or size")(lambda p: p.unequal("brand") | (p.left("size") != p.right("size"))),
    rule(NON_MATCH, name="other line")(lambda p: ~found(p, "name", LINE) | ~found(p, "name", r"uhs.?(ii?)\b")),
]

PLACES = [
    rule(MATCH, name="one name at one spot")(lambda p: (p.similarity("name") > 0.8) & (p.similarity("place") > 0.85)),
    rule(NON_MATCH, name="far apart")(lambda p: p.similarity("place") < 0.75),
    rule(NON_MATCH, name="neighbours")(lambda p: p["containment_name"] < 0.4),
]

FIRMS = [
    rule(MATCH, name="one clean name")(lambda p: p.similarity("clean_name") > 0.7),
    rule(MATCH, name="one group")(
        lambda p: found(p, "clean_name", r"phil(?=l?ips)|shell|akzo|dsm|unilever|schlumberger")
    ),
    rule(MATCH, name="one name within the other")(lambda p: p["containment_clean_name"] > 0.9),
]

RULES = {"notebooks-x2": NOTEBOOKS, "altosight": STORAGE, "places-edinburgh": PLACES, "patstat-companies": FIRMS}


def main():
    warnings.simplefilter("ignore", lfkit.LfkitWarning)
    print_header("Set", "no rules", "rules", "with them")
    for name, rules in RULES.items():
        data = shared("data", "em", name)
        matcher = lfkit.Matcher().fit(*tables(data))
        before = lfkit.evaluate(matcher.result(), truth(data))["f1"]
        print_row(name, before, len(rules), lfkit.evaluate(matcher.set_rules(rules).result(), truth(data))["f1"])

    matcher = lfkit.Matcher().fit(lfkit.datasets.people(10_000)[0])
    born = rule(MATCH, name="born")(lambda p: p.equal("first_name") & p.equal("date_of_birth") & p.equal("last_name"))
    start = time.perf_counter()
    matcher.set_rules(born)
    print(f"\n`set_rules` takes {time.perf_counter() - start:.2f} s on 10,000 people.")


if __name__ == "__main__":
    main()
