"""The reference pages are current and complete, and how-it-works.md names modules that exist."""

import ast
import pkgutil
import re
import runpy
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HOW_IT_WORKS = (ROOT / "docs/how-it-works.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "docs/reference.py"))


def test_the_pages_are_current(reference):
    stale = [path.name for path, text in reference["pages"]().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run: python docs/reference.py"


def test_every_package_with_public_names_is_listed(reference):
    stubs = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("lfkit/**/__init__.pyi")}
    assert "lfkit.crowd" in stubs
    assert stubs <= set(reference["PACKAGES"])


def test_whatever_the_examples_import_is_listed(reference):
    public = [getattr(value, "__self__", value) for _, _, value in reference["public_names"]()]
    statement = re.compile(r"^from lfkit(?!\.rulesets)\S* import (?:\([^)]*\)|.*)", re.MULTILINE)
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("tutorials/*.py")]
    imports = [ast.parse(line).body[0] for page in pages for line in statement.findall(page.read_text("utf-8"))]
    assert imports
    used = {f"{one.module}:{alias.name}" for one in imports for alias in one.names}
    missing = [name for name in used if pkgutil.resolve_name(name) not in public]
    assert not missing, "add these to docs/reference.py"


def test_how_it_works_names_modules_that_exist():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", HOW_IT_WORKS)
    assert len(named) > 40
    assert not [name for name in named if not (ROOT / "lfkit" / name).exists() and not (ROOT / name).exists()]


def test_the_layout_has_the_layers_that_are_enforced():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = [set(re.findall(r"\w+", layer)) for layer in settings["tool"]["importlinter"]["contracts"][0]["layers"]]
    rows = re.findall(r"^\| (`.*?) \|", HOW_IT_WORKS.split("## Layout")[1], re.MULTILINE)
    assert [set(re.findall(r"`(\w+)", row)) for row in rows] == layers
    found = {module.name for module in pkgutil.iter_modules([str(ROOT / "lfkit")])}
    assert found - {"__main__"} == set().union(*layers)
