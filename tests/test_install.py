"""A stranger installs lfkit in a fresh environment outside the checkout, and uses it. This needs a package index."""

import os
import shlex
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
INSTALL = "pip install -q --no-compile"
TYPED_SCRIPT = """
import lfkit
from lfkit.crowd import Browser
from lfkit.rulesets import product


@lfkit.rule(lfkit.MATCH)
def same_model(pair: lfkit.Items) -> lfkit.Condition:
    return pair.equal("modelno") & (pair.similarity("title") > 0.5)


left, right, truth = lfkit.datasets.products(100)
matcher: lfkit.Matcher = lfkit.Matcher([same_model, product]).fit(left, right).refine(10, Browser())
f1: float = lfkit.evaluate(matcher.matches_, truth)["f1"]
lfkit.write_report(matcher, "report.html")
lfkit.schema.align(left, right)
lfkit.Matcher(threshold="high")  # type: ignore[arg-type]
"""


class Stranger:
    """An environment and a working folder."""

    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "env", with_pip=True)
        self.variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.variables["PATH"] = f"{folder / 'env/bin'}{os.pathsep}{os.environ['PATH']}"

    def run(self, command, *, fails=False, **variables):
        done = subprocess.run(
            shlex.split(command),
            cwd=self.folder,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert bool(done.returncode) == fails, f"{command}\n{done.stdout}{done.stderr}"
        return done.stderr if fails else done.stdout

    def python(self, code, **options):
        return self.run(f"python -c {shlex.quote(code)}", **options)

    @property
    def package(self):
        return next(self.folder.glob("env/lib/*/site-packages/lfkit"))

    def f1(self, options=""):
        self.run(f"lfkit match left.csv right.csv --out matches.csv {options}")
        return float(self.python("import lfkit; print(lfkit.evaluate('matches.csv', 'truth.csv')['f1'])"))


def files_in(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree's sources, so that a build sees uncommitted edits and leaves nothing behind."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("lfkit", "rulesets"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m sources"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def stranger(source, tmp_path_factory):
    stranger = Stranger(tmp_path_factory.mktemp("stranger"))
    stranger.run(f"pip wheel -q --no-deps {source.as_uri()}")
    stranger.run(f"{INSTALL} torch==2.13.0 {next(stranger.folder.glob('*.whl')).name}")
    stranger.python(
        "import lfkit\n"
        "for name, frame in zip(['left', 'right', 'truth'], lfkit.datasets.products(200)):\n"
        "    frame.to_csv(f'{name}.csv', index=False)"
    )
    yield stranger
    shutil.rmtree(stranger.folder)  # some gigabytes


def test_the_wheel_has_every_file_and_no_other(stranger, source):
    expected = files_in(source / "lfkit") | {"rulesets" / path for path in files_in(source / "rulesets")}
    with zipfile.ZipFile(next(stranger.folder.glob("*.whl"))) as wheel:
        shipped = {Path(name).relative_to("lfkit") for name in wheel.namelist() if ".dist-info/" not in name}
    assert {
        Path("py.typed"),
        Path("crowd/page/index.html"),
        Path("report/page.html"),
        Path("rulesets/person.py"),
    } <= shipped
    assert shipped == expected


def test_the_main_job_works(stranger):
    assert "5. Against the truth" in stranger.run("lfkit demo")
    assert stranger.f1("--rules product --report report.html") > 0.8
    assert "<table" in (stranger.folder / "report.html").read_text(encoding="utf-8")


def test_every_module_imports_where_numba_can_write_no_cache(stranger, tmp_path):
    # Permissions would not stop root, so a file stands in the way of each folder that numba could make.
    copy = shutil.copytree(stranger.package, tmp_path / "lfkit", ignore=shutil.ignore_patterns("__pycache__"))
    for module in copy.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(copy / "__pycache__"))
    variables["PYTHONPATH"] = str(tmp_path)
    caching = "import numba, lfkit.errors; numba.njit(cache=True)(lfkit.errors.install_command)"
    assert "cannot cache" in stranger.python(caching, fails=True, **variables)
    stranger.python(
        "import importlib, pkgutil, lfkit\n"
        "for module in pkgutil.walk_packages(lfkit.__path__, 'lfkit.', onerror=str):\n"
        "    if module.name not in ('lfkit.__main__', 'lfkit.distributed'):\n"
        "        importlib.import_module(module.name)",
        **variables,
    )


def test_a_users_script_passes_strict_mypy(stranger):
    """The script's last line is a mistake, whose ``ignore`` would be an error if the types were not seen."""
    (stranger.folder / "script.py").write_text(TYPED_SCRIPT, encoding="utf-8")
    (stranger.folder / "mypy.ini").write_text("[mypy]\n[mypy-torch.*]\nfollow_imports = skip\n")  # for speed
    stranger.run(f"{shlex.quote(sys.executable)} -m mypy --strict --python-executable env/bin/python script.py")


def test_each_extra_is_named_until_it_is_installed(stranger, source):
    refusal = stranger.run("lfkit match left.csv right.csv --scheduler local", fails=True)
    assert refusal.count("\n") == 1
    stranger.run(refusal.split("install it with: ")[1] + " --no-compile")
    assert stranger.f1("--scheduler local") > 0.8

    (stranger.folder / "kb.nt").write_text("<urn:x:Peru> <urn:x:capital> <urn:x:Lima> .")
    (stranger.folder / "rows.csv").write_text("label\nPeru\n")
    refusal = stranger.run("lfkit discover rows.csv --kb kb.nt", fails=True)
    stranger.run(refusal.split("install it with: ")[1] + " --no-compile")
    assert "urn:x:Peru" in stranger.run("lfkit discover rows.csv --kb kb.nt")

    febrl = "import lfkit; print(len(lfkit.datasets.febrl3().records))"
    refusal = stranger.python(febrl, fails=True).splitlines()[-1]
    stranger.run(refusal.split("install it with: ")[1] + " --no-compile")
    assert stranger.python(febrl).strip() == "5000"

    from_wheel = files_in(stranger.package)
    stranger.run("pip uninstall -qy lfkit")
    stranger.run(f"{INSTALL} 'lfkit[tutorials] @ git+file://localhost{source}'")
    assert files_in(stranger.package) == from_wheel
    stranger.run(f"python {shlex.quote(str(ROOT / 'tutorials/01_first_match.py'))}", MPLBACKEND="Agg")
    stranger.run("pip check")
