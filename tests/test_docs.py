"""Every example in the docs and the docstrings runs and prints what is shown, and every link leads somewhere."""

import doctest
import importlib
import os
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A text block right after an example is its output.
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)
FIGURE = re.compile(r"\b\d+(?:[.,]\d+)*")
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
OPTIONAL_PACKAGES = {"distributed", "recordlinkage"}


def examples(page):
    """Each block's language, code and shown output, in order. The README's commands install, so CI runs those."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block[1] == "python" or page.name != "README.md":
            yield block[1], "\n" * text.count("\n", 0, block.start(2)) + block[2], block[3]  # for tracebacks' lines


def run_commands(code):
    printed = ""
    for line in code.replace("\\\n", "").splitlines():
        if line.startswith("lfkit "):
            done = subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
            assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"
            printed += (done.stdout + done.stderr).decode()
    return printed


def reads_as(shown, printed):
    """Compare words and ids. Figures may move a little with the libraries' versions, so any figure will do."""
    return doctest.OutputChecker().check_output(FIGURE.sub("0", shown), FIGURE.sub("0", printed), LOOSELY)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def modules_with_examples():
    for package, folder in [("lfkit", ROOT / "lfkit"), ("lfkit.rulesets", ROOT / "rulesets")]:
        for path in sorted(folder.rglob("*.py")):
            if ">>>" in path.read_text(encoding="utf-8"):
                yield ".".join([package, *path.relative_to(folder).with_suffix("").parts]).removesuffix(".__init__")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_page(page, monkeypatch, capsys):
    module = types.ModuleType(f"page_{page.stem}")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # so that the rules a page defines can be pickled
    for language, code, shown in examples(page):
        if language == "python":
            for package in OPTIONAL_PACKAGES.intersection(re.findall(r"^(?:from|import) (\w+)", code, re.MULTILINE)):
                pytest.importorskip(package)
            exec(compile(code, str(page), "exec"), vars(module))
            printed = capsys.readouterr().out
        else:
            printed, shown = run_commands(code), shown and f"...{shown}"  # a slow run first reports its progress
        assert shown is None or reads_as(shown, printed), f"{page.name} shows\n{shown}but the output is\n{printed}"


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "tutorials/README.md"], ids=lambda page: page.name
)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstrings(name):
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL_PACKAGES:
            raise
        pytest.skip(f"needs {error.name}")
    failed, attempted = doctest.testmod(module, verbose=False, optionflags=LOOSELY)
    assert attempted
    assert not failed
