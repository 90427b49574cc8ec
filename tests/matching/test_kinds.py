"""Kinds that know their values. Each table has made-up rows of its kind, and a few pairs that tell."""

import numpy as np
import pandas as pd
import pytest

import lfkit

GIVEN = "Anna Peter Maria John Laura David Susan Mark Helen Paul Alice George Emma Frank Julia Henry Nora Ruth Hugo"
SYLLABLES = "ba", "ker", "lin", "mo", "ras", "tu", "vel", "dor", "sha", "pri", "gan", "zo", "wick", "fen"
RUSSIAN = str.maketrans("abdefgiklmnoprstuvzwch", "абдефгиклмнопрстувзвкх")


def words(size, seed):
    rng = np.random.default_rng(seed)
    return list(dict.fromkeys("".join(rng.choice(SYLLABLES, 3)).title() for _ in range(3 * size)))[:size]


def rows(pattern, size=60):
    """Fill a pattern with a rare word, a given name, a number, and one of each list of choices."""
    rng = np.random.default_rng(0)
    text, *choices = pattern
    return [
        text.format(
            *map(rng.choice, choices),
            word=word,
            given=rng.choice(GIVEN.split()),
            n=rng.integers(100, 999),
            m=rng.integers(1000, 9999),
        )
        for word in words(size, 1)
    ]


KINDS = {
    "addresses": (
        ("{n} {word} {}", ["Road", "Street", "Avenue", "Close"]),
        [
            ("Flat 2, 14 Mill Road", "14 Mill Rd #2"),
            ("9 West Fifth Avenue", "9 W. 5th Ave"),
            ("7 Oak Close Suite 4", "7 Oak Cl, Ste. 4"),
        ],
        [
            ("Flat 1, 3 Quay Street", "Flat 2, 3 Quay St"),
            ("80 Elm Street NW", "80 Elm Street SE"),
            ("5 Ash Lane Unit 3", "7 Ash Lane Unit 3"),
        ],
    ),
    "people": (
        ("{given} {word}",),
        [
            ("Dr. Edith Quill", "QUILL, EDITH"),
            ("William Yardley", "Bill Yardley"),
            ("Tom Ochoa Jr.", "Ochoa, Tom, Junior"),
        ],
        [("Saul Whitcombe Sr", "Saul Whitcombe Jr"), ("Amos Huxtable III", "Amos Huxtable IV")],
    ),
    "firms": (
        ("{word} {} {}", ["Foods", "Marine", "Bank"], ["Ltd", "Inc", "GmbH", "S.A."]),
        [
            ("Eastern Copper Mining Company", "E.C.M."),
            ("Sun-Light B.V.", "Sunlight Besloten Vennootschap"),
            ("The Hyde & Oakes Co.", "Hyde and Oakes"),
            ("北京华星科技有限公司", "北京华星科技"),
        ],
        [
            ("Bank of Quebec", "Bank of Albany Inc"),
            ("Orion Dental", "Orion Air Lines Inc"),
            ("Hyxel Growth Fund II LP", "Hyxel Growth Fund III LP"),
            ("Eastern Wool Traders Ltd", "Western Wool Traders Ltd"),
        ],
    ),
    "sizes": (
        ("{word} {} {}", ["Soap", "Green Tea", "Olive Oil"], ["250 g", "1 l", "75cl"]),
        [
            ("Hykel Cocoa 1 lb", "HYKEL COCOA 454g"),
            ("Quoy Cider 1,5 L", "Quoy Cider 1500ml"),
            ("Ajax Wipes pack of 6", "Ajax Wipes 6 pk"),
        ],
        [
            ("Juxon Long Grain Rice 1 kg", "Juxon Long Grain Rice 5 kg"),
            ("Exy Memory Stick 32GB", "Exy Memory Stick 64 GB"),
        ],
    ),
    "numerals": (
        ("{word} {}", ["Rising", "Quest II", "Returns", "Saga 3"]),
        [
            ("Night Harbour IV", "Night Harbour 4"),
            ("Ocean Eleven", "Ocean 11"),
            ("Copper Sky Part V", "Copper Sky Part 5"),
        ],
        [("Hollow Crown of Ice II", "Hollow Crown of Ice III"), ("Jungle Express", "Jungle Express 2")],
    ),
    "phones": (
        ("{} {n} {m}", ["030", "+49 40", "089"]),
        [
            ("0171 2345678", "+49 (0)171 234 56 78"),
            ("0049 221 555123", "0221/555123"),
            ("۰۱۵۲ ۸۸۸۷۷۷۶", "+491528887776"),
        ],
        [("+49 69 1112223", "+49 69 9876540")],
    ),
    "web addresses": (
        ("https://www.{word}.example/",),
        [
            ("http://quay.example/index.html", "www.quay.example"),
            ("oxo.example/?utm_source=mail", "https://oxo.example"),
        ],
        [("https://www.jinx.example", "https://www.hutch.example")],
    ),
    "emails": (
        ("{word}@post.example",),
        [("Ida Quill <iq@quay.example>", "mailto:IQ+news@quay.example")],
        [("jinx@post.example", "hutch@post.example")],
    ),
    "several": (
        ("{word}@post.example | {given}{n}@mail.example",),
        [
            ("a@quay.example | b@oxo.example", "b@oxo.example; a@quay.example"),
            ("jinx@hut.example, y@zed.example", "y@zed.example"),
        ],
        [("cy@elm.example; d@ash.example", "hutch@post.example")],
    ),
}


@pytest.fixture(scope="module", params=KINDS)
def decided(request):
    pattern, same, different = KINDS[request.param]
    filler = rows(pattern)
    values = [value for pair in (*same, *different) for value in pair] + filler + filler[:15]
    matcher = lfkit.Matcher().fit(pd.DataFrame({"x": values}))
    return dict(zip(values, matcher.clusters_["cluster"], strict=True)), same, different


def test_other_forms_match_and_telling_details_keep_apart(decided):
    cluster, same, different = decided
    assert [pair for pair in same if cluster[pair[0]] != cluster[pair[1]]] == []
    assert [pair for pair in different if cluster[pair[0]] == cluster[pair[1]]] == []


def test_a_distinction_votes_and_the_base_kind_is_shown():
    table = pd.DataFrame({"x": ["3 Quay Street Apt 1", "3 Quay Street Apt 2", *rows(KINDS["addresses"][0])]})
    matcher = lfkit.Matcher().fit(table)
    assert matcher.kinds_ == {"x": "text"}
    assert matcher.explain(0, 1).features["same_flat_x"] == 0
    assert "the flats differ" in str(matcher.explain(0, 1))
    assert "same_flat_x" not in lfkit.Matcher(kinds={"x": "text"}).fit(table).explain(0, 1).features


def test_model_numbers_show_that_sizes_do_not_matter_in_a_catalogue():
    names = rows(("{word} Trail Flask",))
    left = pd.DataFrame(
        {"a": [f"{name} 500 ml" for name in names], "b": [f"TF{7919 * at % 9973}X" for at in range(60)]}
    )
    right = left.assign(a=[f"{name} 1 l" for name in names], b=left["b"].mask(left.index < 5))
    assert len(lfkit.match(left, right).query("left_id == right_id")) == 60
    assert len(lfkit.match(left[["a"]], right[["a"]])) == 0


def test_scripts_are_compared_through_latin_letters():
    latin = [f"{one} {other}".lower() for one, other in zip(words(40, 2), words(40, 3), strict=True)]
    found = lfkit.match(
        pd.DataFrame({"x": latin[:30]}), pd.DataFrame({"x": [one.translate(RUSSIAN) for one in latin[10:]]})
    )
    assert found[["left_id", "right_id"]].values.tolist() == [[at + 10, at] for at in range(20)]


def test_one_ledger_may_have_the_opposite_sign():
    amounts = np.random.default_rng(0).integers(-90_000, 90_000, 40) / 100
    left = pd.DataFrame({"who": words(8, 4) * 5, "sum": amounts})
    matcher = lfkit.Matcher().fit(left, left.assign(sum=[f"({one})" if one > 0 else str(-one) for one in amounts]))
    assert matcher.matches_[["left_id", "right_id"]].values.tolist() == [[at, at] for at in range(40)]


def test_the_organization_rules_vote_on_a_list_of_names():
    names = rows(KINDS["firms"][0])
    table = pd.DataFrame({"x": names + [name.rsplit(" ", 1)[0] for name in names[:20]]})
    assert "same_name" in str(lfkit.Matcher("organization").fit(table).explain(0, 60))


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("person", "people"),
        ("firm", "firms"),
        ("organization", "firms"),
        ("address", "addresses"),
        ("product", "sizes"),
        ("title", "numerals"),
        ("phone", "phones"),
        ("email", "emails"),
        ("url", "web addresses"),
    ],
)
def test_a_kind_can_be_named_where_the_values_do_not_show_it(kind, values):
    pair = KINDS[values][1][kind == "address"]  # of addresses, one in the same order
    table = pd.DataFrame({"x": [*pair, *rows(("{word} {given}" if kind != "phone" else "{m}",), 30)]})
    named, plain = (lfkit.Matcher(kinds={"x": one}).fit(table).explain(0, 1) for one in (kind, "text"))
    assert named.features["similarity_x"] >= 0.9 > plain.features["similarity_x"]


@pytest.mark.parametrize("like", ["code", "date", "place"])
def test_a_users_kind_may_parse_into_any_parts(like):
    class Vintage:
        def parse(self, cells):
            return cells.str.to_lowercase().to_frame("words").with_columns(year=cells.str.head(4))

        def comparer(self, values, counts):
            return lambda values: lambda first, second: {"similarity": 0.0 * first}

    Vintage.like = like
    wines = pd.DataFrame({"wine": ["1990 Margaux", "2004 Barolo", "1990 MARGAUX"]})
    assert lfkit.dedupe(wines, kinds={"wine": Vintage()})["cluster"].tolist() == [0, 1, 0]
