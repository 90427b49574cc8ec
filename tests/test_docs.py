"""Every example in the README, the docs and the docstrings runs."""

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
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OPTIONAL_PACKAGES = {"distributed", "recordlinkage"}


def examples(page):
    """The page's Python blocks and lfkit commands, in order. The README's commands install, so CI runs those."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            yield "python", "\n" * text.count("\n", 0, block.start(2)) + block[2]  # tracebacks get the page's lines
        elif page.name != "README.md":
            yield from (("sh", line) for line in block[2].replace("\\\n", "").splitlines() if line.startswith("lfkit "))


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
def test_page(page, monkeypatch):
    module = types.ModuleType(f"page_{page.stem}")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # so that the rules a page defines can be pickled
    for language, code in examples(page):
        if language == "python":
            for package in OPTIONAL_PACKAGES.intersection(re.findall(r"^(?:from|import) (\w+)", code, re.MULTILINE)):
                pytest.importorskip(package)
            exec(compile(code, str(page), "exec"), vars(module))
        else:
            done = subprocess.run(code, shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
            assert done.returncode == 0, f"{code}\n{done.stderr.decode()}"


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstrings(name):
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL_PACKAGES:
            raise
        pytest.skip(f"needs {error.name}")
    failed, attempted = doctest.testmod(
        module, verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    assert attempted
    assert not failed
