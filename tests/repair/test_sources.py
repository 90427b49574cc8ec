import numpy as np
import pandas as pd
import pytest

import lfkit
from lfkit.repair import Repairer, RepairOracle, SourcesRule


def reports(forms):
    """Eight sites report two times for each of 40 trains. The last three copy one another, and are often late."""
    dice = np.random.default_rng(0)
    truth = dice.integers(100, 900, (40, 2))
    late = [
        dice.integers(1, 9, truth.shape) * (dice.random(truth.shape) < share) for share in (0, 0, 0.1, 0.1, 0.2, 0.7)
    ]

    def table(delays, forms):
        rows = [
            (f"site {site}", f"T{train}", *(forms.get(site, "{}:{:02}").format(*divmod(time, 60)) for time in times))
            for site, delay in enumerate(delays)
            for train, times in enumerate(truth + delay)
        ]
        return pd.DataFrame(rows, columns=["site", "train", "leaves", "arrives"])

    return table([*late, late[-1], late[-1]], forms), table([0] * 8, {})


def mended_and_spoilt(repaired, dirty, clean):
    wrong, still = (dirty != clean).to_numpy(), (repaired != clean).to_numpy()
    return 1 - still[wrong].mean(), still[~wrong].sum()


def test_gathered_reports_are_mended_by_the_reliable_sources(tmp_path):
    dirty, clean = reports({3: "{}:{:02} (expected)"})
    repairer = Repairer(protect=["site"]).fit(dirty)
    mended, spoilt = mended_and_spoilt(repairer.table_, dirty, clean)
    assert mended > 0.5 and not spoilt
    assert repairer.predict(dirty.sample(frac=1, random_state=0)).sort_index().equals(repairer.table_)
    assert repairer.predict(dirty[130:131].assign(leaves="")).equals(clean[130:131])
    lfkit.save(repairer, tmp_path / "model")
    loaded = lfkit.load(tmp_path / "model")
    assert loaded.suggestions_.equals(repairer.suggestions_) and loaded.protect == ["site"]


def test_sources_may_rightly_differ_until_answers_or_rules_say_otherwise():
    dirty, clean = reports({})
    assert Repairer().fit(dirty).refine(6, RepairOracle(dirty)).changes_.empty
    rules = [SourcesRule(column, "train", "site") for column in ("leaves", "arrives")]
    for repairer in (
        Repairer().fit(dirty).refine(10, RepairOracle(clean)),
        Repairer(fds=[("train", ["leaves", "arrives"])]).fit(dirty),
        Repairer(rules).fit(dirty),
    ):
        mended, spoilt = mended_and_spoilt(repairer.table_, dirty, clean)
        assert mended > 0.4 and not spoilt


def test_the_three_columns_must_differ():
    with pytest.raises(lfkit.InputError, match="must differ"):
        SourcesRule("site", "train", "site")
