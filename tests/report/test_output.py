"""The file, the commands and notebooks."""

import errno
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import lfkit
from lfkit.cli import main
from lfkit.report import Report

FILES = {
    "t.csv": "id,table,label,text,head_start,head_end,tail_start,tail_end\na,1,Oslo,Ann wed Bob,0,3,8,11\n",
    "seeds.csv": "name,type,head,tail\nAnn,person,Ann,Bob\n",
    "votes.csv": "item,source,label\na,x,cat\nb,x,dog\n",
    "truth.csv": "left_id,right_id\na,a\n",
}
COMMANDS = {
    "match t.csv t.csv": "Matches between two tables",
    "dedupe t.csv": "Duplicates in one table",
    "discover t.csv --kb t.csv": "New entities in web tables",
    "align t.csv t.csv": "Columns that mean the same",
    "repair t.csv": "Repairs to a table",
    "extract entities t.csv --seeds seeds.csv": "Names in texts",
    "extract relations t.csv --seeds seeds.csv": "Relations in sentences",
    "combine votes.csv": "Votes combined",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def assert_inert(page):
    assert not page.tags & {"script", "img", "iframe", "link", "a"}
    assert not [name for name, _ in page.attributes if name.startswith("on") or name in ("src", "href")]


def test_markup_stays_text(marked_up, markup, parse):
    for fitted in marked_up.values():
        page = parse(Report(fitted).html)
        assert_inert(page)
        assert markup in page.text


def test_controls_are_spelled_out(tmp_path):
    rule = lfkit.rule(1, name="a\u202eb")(lambda items: [True] * len(items))
    lfkit.write_report(lfkit.RuleLearner([rule]).fit(pd.DataFrame({"x": [1]})), tmp_path / "r.html")
    assert r"a\u202eb" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_notebook_displays(marked_up, markup, parse):
    matcher = marked_up["match"]
    why = matcher.explain(f"{markup}0", f"{markup}1")
    for shown in (matcher.learner_.written_[0], why, marked_up["learner"].explain(0)):
        page = parse(shown._repr_html_())
        assert_inert(page)
        assert markup in page.text
    assert parse(why._repr_html_()).row(markup) == [markup, markup, "1.00"]
    report = Report(matcher)
    assert {("srcdoc", report.html), ("sandbox", None)} <= set(parse(report._repr_html_()).attributes)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_keeps_the_old_page(fault, shops, tmp_path, monkeypatch):
    def write_half(path, text, **options):
        path.write_bytes(text[:100].encode())
        raise fault

    (path := tmp_path / "r.html").write_text("old")
    monkeypatch.setattr(Path, "write_text", write_half)
    with pytest.raises(lfkit.InputError if isinstance(fault, OSError) else KeyboardInterrupt):
        lfkit.write_report(shops[0], path)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_replaced(run):
    matcher = lfkit.Matcher().fit("t.csv")
    Path("link.html").symlink_to("t.csv")
    for path in ("t.csv", "link.html"):
        with pytest.raises(lfkit.InputError, match=r"ends in \.html"):
            lfkit.write_report(matcher, path)
    assert Path("t.csv").read_text() == FILES["t.csv"]


@pytest.mark.parametrize(("command", "title"), COMMANDS.items())
def test_every_command_writes_its_page(command, title, run):
    assert run(f"{command} --report r.html --report-lists").stdout == run(command).stdout
    assert f"<h1>{title}</h1>" in Path("r.html").read_text(encoding="utf-8")


def test_the_lists_are_written_whole_and_never_over_an_input(run, parse):
    Path("many.csv").write_text("id,name\n" + "".join(f"{n},{chr(97 + n) * 9}\n" for n in range(20)))
    run("match many.csv t.csv --report-lists --report r.html --out out.csv")
    text = parse(Path("r.html").read_text(encoding="utf-8")).text
    assert "left many.csv right t.csv result out.csv" in text and "These are 5 of 20. Add --report-lists" in text
    assert len(pd.read_csv("r-unmatched-left.csv")) == 20
    assert "also an input" in run("dedupe r-unmatched-left.csv --report r.html --report-lists --out r-rules.csv").stderr


@pytest.mark.slow
def test_the_demo_writes_its_page(run):
    run("demo --report r.html")
    assert "Against the truth" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("given", ["--truth truth.csv", "--oracle truth.csv --budget 1 --strategy random"])
def test_the_truth_on_the_command_line(given, run, parse):
    run(f"match t.csv t.csv --report r.html {given}")
    assert parse(Path("r.html").read_text(encoding="utf-8")).row("Matching pairs")[3:] == ["1", "0", "0"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dedupe t.csv --report t.csv", "ends in .html"),
        ("dedupe t.html --report t.html", "also an input"),
        ("combine t.html --report ./t.html", "also an input"),
        ("dedupe t.csv --report t.html --truth t.html", "also an input"),
        ("dedupe t.csv --report absent/r.html", "Cannot write"),
        ("dedupe t.csv --report r.html --truth absent.csv", "absent.csv"),
        ("dedupe t.csv --report r.html --truth seeds.csv", "The truth needs the columns"),
        ("dedupe t.csv --truth truth.csv", "needs a --report"),
        ("dedupe t.csv --report-lists", "needs a --report"),
    ],
)
def test_mistakes_are_refused_before_the_work(line, message, run):
    Path("t.html").write_text(FILES["t.csv"])
    before = {path: path.read_text() for path in Path().iterdir()}
    done = run(f"{line} --out out.csv")
    assert done.exit_code and message in done.stderr
    assert {path: path.read_text() for path in Path().iterdir()} == before
