"""What every estimator promises, as a part of another program."""

import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lfkit.rulesets import person
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import lfkit
from lfkit.engine.combining import Combiner
from lfkit.extraction import EntityExtractor, RelationExtractor
from lfkit.longtail import Discoverer
from lfkit.parallel import each
from lfkit.repair import Repairer
from lfkit.schema import SchemaMatcher

PEOPLE = pd.DataFrame({"name": ["Ann Lee", "Bo Chan", "ANN LEE"], "born": ["1990-01-31", "1975", "31/1/1990"]})
PEAKS = pd.DataFrame({"table": [1, 1, 2], "label": ["Mont Blanc", "Piz Tuf", "PIZ TUF"]})
VOTES = pd.DataFrame({"item": [*"aaabbb"], "source": [*"xyzxyz"], "label": ["cat"] * 3 + ["dog"] * 3})
TEXTS = pd.DataFrame({"text": ["Ann wed Bob"], "head_start": 0, "head_end": 3, "tail_start": 8, "tail_end": 11})
FITS = {
    lfkit.Matcher: lambda one: one.fit(PEOPLE),
    lfkit.RuleLearner: lambda one: one.fit(np.array([[1, 1, -1], [1, -1, 1], [0, 0, 0], [-1, 0, 0]])),
    Combiner: lambda one: one.fit(VOTES),
    Discoverer: lambda one: one.fit(PEAKS, pd.DataFrame({"id": ["Q583"], "label": ["Mont Blanc"]})),
    EntityExtractor: lambda one: one.fit(TEXTS[["text"]], seeds=pd.DataFrame({"name": ["Ann"], "type": ["person"]})),
    RelationExtractor: lambda one: one.fit(TEXTS, seeds=pd.DataFrame({"head": ["Ann"], "tail": ["Bob"]})),
    Repairer: lambda one: one.fit(PEOPLE),
    SchemaMatcher: lambda one: one.fit(PEOPLE, PEOPLE),
}


@pytest.mark.parametrize("kind", FITS)
def test_conformance(kind):
    assert repr(kind()) == f"{kind.__name__}()"
    name = "aggregator" if kind is Combiner else "random_state"
    changed = kind().set_params(**{name: 7})
    assert (clone(changed).get_params()[name], repr(changed)) == (7, f"{kind.__name__}({name}=7)")
    fitted = FITS[kind](kind())
    assert fitted.get_params() == kind().get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).result()
    assert len(fitted.result())
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fitted)).result(), fitted.result())
    pd.testing.assert_frame_equal(FITS[kind](clone(fitted)).result(), fitted.result())


def test_a_clone_shares_a_rule_set_but_no_model():
    assert clone(lfkit.Matcher(person)).rules is person
    learner = lfkit.RuleLearner(end_model=LogisticRegression(max_iter=2))
    clone(learner).set_params(end_model__max_iter=5)
    assert learner.end_model.max_iter == 2


def test_a_clone_keeps_the_settings_that_a_subclass_passes_on():
    class Named(lfkit.Matcher):
        def __init__(self, name, **options):
            super().__init__(**options)
            self.name = name

    assert clone(Named("x", threshold=0.9)).get_params().items() >= {("name", "x"), ("threshold", 0.9)}


def test_one_job_starts_no_thread():
    threads = set()

    @lfkit.rule(1)
    def watching(items):
        threads.update(each(lambda _: threading.current_thread(), range(8)))
        return items["a"] > 0

    lfkit.RuleLearner([watching], n_jobs=1).fit(pd.DataFrame({"a": [0, 1]}))
    assert threads == {threading.current_thread()}
    with pytest.raises(lfkit.InputError, match="n_jobs"):
        lfkit.Matcher(n_jobs=0).fit(PEOPLE)


OVERLAPPING = """
import threading, numpy, threadpoolctl
from lfkit.parallel import without_blas_threads
def blas():
    print(threadpoolctl.threadpool_info()[0]["num_threads"])
started, may_end = threading.Event(), threading.Event()
first = threading.Thread(target=without_blas_threads(lambda: (started.set(), may_end.wait())))
blas(), first.start(), started.wait(), blas()
without_blas_threads(lambda: (may_end.set(), first.join()))()
blas()
"""


def test_overlapping_work_gives_blas_its_threads_back(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    before, during, after = subprocess.check_output([sys.executable, "-c", OVERLAPPING], text=True).split()
    assert (during, after) == ("1", before)


FORKING = """
import multiprocessing, pandas as pd, lfkit
def work(_):
    return lfkit.dedupe(pd.DataFrame({"name": ["Ann Lee", "Bo Chan", "ANN LEE"]}))["cluster"].tolist()
def forked():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.map(work, [0])[0]
lfkit.Matcher
assert forked() == work(0)
print("forked before")
forked()
"""


@pytest.mark.slow
def test_a_forked_child_works_or_names_the_remedy():
    run = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True, timeout=300, check=False)
    assert "forked before" in run.stdout
    assert '"spawn"' in run.stderr.splitlines()[-1]


@pytest.mark.slow
def test_cached_code_follows_an_edit_to_a_function_that_it_calls(tmp_path):
    head = "from lfkit.compiling import compiled\n"
    Path(tmp_path, "outer.py").write_text(f"{head}from inner import one\n@compiled\ndef two(): return 2 * one()")
    for value in (1, 50):
        Path(tmp_path, "inner.py").write_text(f"{head}@compiled\ndef one(): return {value}")
        printed = subprocess.check_output([sys.executable, "-c", "import outer; print(outer.two())"], cwd=tmp_path)
        assert int(printed) == 2 * value
