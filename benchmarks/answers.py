"""Print what simulated answers, mined rules and the GAN bring to matching.

Usage: python benchmarks/answers.py [PART ...] [--sets NAME ...] [--seeds N] [--budgets N ...]

A set is a name in ../shared/data/em, or a folder of that layout. Figures are means over the seeds.
The part `dedupe` installs that library in .venv-dedupe on its first run.
"""

import argparse
import copy
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest import mock

import numpy as np
from harness import measure, peer_environment, print_header, print_row, run_lfkit, score, shared
from sklearn.metrics import roc_auc_score

import lfkit
from lfkit.engine.chain import Chain
from lfkit.engine.mining import judge, mine_candidates
from lfkit.engine.validating import Validation
from lfkit.learning.gan import GAN
from lfkit.learning.label_model import LabelModel
from lfkit.learning.observations import Observations
from lfkit.learning.sampling import balanced_sample

SETS = ["abt-buy", "walmart-amazon", "dblp-acm", "dblp-scholar", "cora", "musicbrainz-20k", "historical-50k"]
STRATEGIES = ["random", "uncertain", "crowdgame", "default"]
BUDGET, ERROR = 100, 0.1
DEDUPE_SETS, DEDUPE_MEMORY = ["abt-buy", "dblp-acm", "cora"], 10 * 2**30


def files(folder):
    """Return the tables and the truth."""
    if (folder / "records.csv").exists():
        return [folder / "records.csv"], folder / "clusters.csv"
    return [folder / "left.csv", folder / "right.csv"], folder / "matches.csv"


def fitted(folder, seed, **options):
    return lfkit.Matcher(random_state=seed, **options).fit(*files(folder)[0])


def refined(matcher, folder, budget=BUDGET, error=0.0, strategy="default"):
    person = lfkit.MatchOracle(files(folder)[1], error=error, random_state=matcher.random_state)
    matcher = copy.copy(matcher)
    matcher.learner_ = copy.copy(matcher.learner_)
    return matcher.refine(budget, person, strategy=strategy)


def f1(matcher, folder):
    return lfkit.evaluate(matcher.result(), files(folder)[1])["f1"]


def true_labels(matcher, folder):
    person, task = lfkit.MatchOracle(files(folder)[1]), matcher.task_
    ids = np.array(task.records.ids.to_list(), object)
    return np.array(list(map(person.is_match, ids[task.first], ids[task.second])), int)


def answers(folder, seed, options):
    """F1 with 100 answers, and what the rules kept from the right answers do alone."""
    plain = fitted(folder, seed)
    helped, truth = refined(plain, folder), true_labels(plain, folder)
    mined = np.flatnonzero(helped.rule_summary()["origin"] == "mined")
    state = helped.learner_.state_
    told = LabelModel(class_balance=state.probabilities.sum(axis=0), precisions=state.precision[mined].clip(0, 1))
    vetoed = state.evidence.votes.of_rules(mined).for_class(lfkit.NON_MATCH).sum(axis=1) > 0
    yield {
        "No answers": f1(plain, folder),
        "100 answers": f1(helped, folder),
        "10% wrong": f1(refined(plain, folder, error=ERROR), folder),
        "Rules and label model": f1(by_rules_alone(helped, mined, told), folder),
        "Not told precisions": f1(by_rules_alone(helped, mined, LabelModel()), folder),
        "Non-matches covered": vetoed[truth == 0].mean(),
        "Matches lost": vetoed[truth == 1].mean(),
    }


def by_rules_alone(matcher, rules, model):
    """Return the matcher with no belief but a label model's, fitted to these rules' votes."""
    state, alone = matcher.learner_.state_, copy.copy(matcher)
    chain = Chain(model, {}, rules)
    beliefs = chain.fit(state.evidence, state.settled, state.constrain)
    state = replace(state, chain=chain, chain_beliefs=beliefs, heard=Observations([], [], 2))
    alone.learner_ = copy.copy(matcher.learner_)._publish(state)
    alone._decode()
    return alone


def gain(folder, seed, options):
    """F1 before and after 100 right answers, and how many of them were about rules."""
    helped = refined(plain := fitted(folder, seed), folder)
    n_rules = sum(answer.key[0] == "rule" for answer in helped.learner_.answers_)
    yield {"No answers": f1(plain, folder), "100 answers": f1(helped, folder), "Rule questions": n_rules}


def budgets(folder, seed, options):
    """F1 against the budget, for each way to spend it."""
    plain = fitted(folder, seed)
    for error in (0.0, ERROR):
        for strategy in options.strategies:
            scores = {str(size): f1(refined(plain, folder, size, error, strategy), folder) for size in options.budgets}
            yield {"Wrong": f"{error:.0%}", "Strategy": strategy, "0": f1(plain, folder)} | scores


def questions(folder, seed, options):
    """F1 of the default with its rule questions, and with pair questions only."""
    plain = fitted(folder, seed)
    for budget, error in [(BUDGET, 0.0), (BUDGET, ERROR)]:
        mixed = refined(plain, folder, budget, error)
        with mock.patch("lfkit.matching.task.mine_family_rules", return_value=[]):
            pairs_only = refined(plain, folder, budget, error)
        scores = {"Pairs only": f1(pairs_only, folder), "Mixed": f1(mixed, folder)}
        n_rules = sum(answer.key[0] == "rule" for answer in mixed.learner_.answers_)
        yield {"Budget": str(budget), "Wrong": f"{error:.0%}"} | scores | {"Rule questions": n_rules}


def confidence(folder, seed, options):
    """Mean absolute error of the candidate rules' confidence, from 100 labels of which about half are matches."""
    matcher = fitted(folder, seed)
    state, truth = matcher.learner_.state_, true_labels(matcher, folder)
    votes = mine_candidates(state).votes
    known, weights = balanced_sample(state.probabilities, BUDGET, np.random.default_rng(seed))
    labels = np.full(len(truth), -1)
    labels[known] = truth[known]
    state = replace(state, labels=labels, settled=labels)
    estimates = {"Counting": counted(votes.of_items(known), truth[known], weights)}
    for name, gan in [("No adversary", partial(GAN, adversarial_weight=0)), ("GAN", GAN)]:
        settings = replace(state.settings, gan=gan(random_state=seed))
        estimates[name] = votes.precision(judge(replace(state, settings=settings)))
    precision = votes.precision(np.eye(2)[truth])
    for label, name in enumerate(matcher.task_.classes):
        rules = votes.for_class(label).sum(axis=0) > 0
        yield {"Rules": name} | {how: np.abs(guess - precision)[rules].mean() for how, guess in estimates.items()}


def adversary(folder, seed, options):
    """How well each judge ranks the family rules that deserve a yes, as the area under the ROC curve."""
    matcher = fitted(folder, seed)
    state, truth = matcher.learner_.state_, true_labels(matcher, folder)
    votes, features = Validation.of(state, mine_candidates(state)).dissenting.votes, state.evidence.features
    firings = map(votes.firing, range(votes.n_rules))
    disputes = [(labels == truth[items])[state.decisions[items] != labels] for items, labels, _ in firings]
    askable = np.array([len(right) >= 10 for right in disputes])
    deserves = [right.mean() >= 0.85 for right in disputes if len(right) >= 10]
    says_match = votes.for_class(lfkit.MATCH).sum(axis=0)[askable] > 0
    with_votes = np.hstack([features, (votes.matrix[:, askable] > 0).toarray()])
    forms = {"No adversary": (0, features), "GAN": (0.1, features), "Strong adversary": (1, features)}
    beliefs = {"Matcher": state.probabilities}
    for name, (weight, inputs) in (forms | {"GAN that sees the votes": (0.1, with_votes)}).items():
        gan = GAN(adversarial_weight=weight, random_state=seed).fit(inputs, state.probabilities)
        beliefs[name] = state.constrain(gan.predict_proba(inputs))
    for name, rules in (("non-match", ~says_match), ("match", says_match)):
        ratings = {judge: votes.precision(belief)[askable][rules] for judge, belief in beliefs.items()}
        yield {"Rules": name} | {judge: roc_auc_score(np.array(deserves)[rules], one) for judge, one in ratings.items()}


def counted(votes, truth, weights):
    """Return each rule's share of right votes, weighted for the sampling, plus two votes at its polarity's mean."""
    estimates = np.full(votes.n_rules, np.nan)
    shares, sizes = np.nan_to_num(votes.precision(np.eye(2)[truth], weights)), np.diff(votes.matrix.indptr)
    # A rule that meets no label is taken for a non-match rule, as nearly all such are.
    says_match = votes.for_class(lfkit.MATCH).sum(axis=0) > 0
    for rules in (says_match, ~says_match):
        mean = np.average(shares[rules], weights=sizes[rules])
        estimates[rules] = (sizes * shares + 2 * mean)[rules] / (sizes[rules] + 2)
    return estimates


def mine(folder, seed, options):
    """F1 with no answers."""
    yield {"Default": f1(fitted(folder, seed), folder), "--mine": f1(fitted(folder, seed, mine=True), folder)}


def dedupe(folder, seed, options):
    """Whole commands with 100 answers, beside dedupe's."""
    (tables, truth), peer = files(folder), shared("bench", "run_dedupe.py")
    with tempfile.TemporaryDirectory() as scratch:
        out, command = Path(scratch, "result.csv"), "match" if len(tables) == 2 else "dedupe"
        runs = {
            "lfkit": partial(run_lfkit, command, *tables, "--out", out, "--budget", BUDGET, "--oracle", truth),
            "dedupe": partial(
                measure,
                "prlimit",
                f"--as={DEDUPE_MEMORY}",
                peer_environment("dedupe", "dedupe==3.0.3", "BTrees==6.1", "pandas"),
                peer,
                folder,
                out,
            ),
        }
        for name, run in runs.items():
            seconds, cpu_seconds, megabytes = run("--seed", seed)
            costs = {"Seconds": seconds, "CPU seconds": cpu_seconds, "MB": megabytes}
            yield {"Tool": name, "F1": score(folder, out, "score.py")["f1"]} | costs


PARTS = {part.__name__: part for part in (gain, answers, budgets, questions, confidence, adversary, mine, dedupe)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budgets", type=int, nargs="+", default=[25, 100, 300])
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=STRATEGIES)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    for part in map(PARTS.get, options.parts or PARTS):
        print(f"\n{part.__doc__}")
        header = cache(print_header)
        for name in options.sets or (DEDUPE_SETS if part is dedupe else SETS):
            folder = Path(name) if Path(name).is_dir() else shared("data", "em", name)
            for rows in zip(*[list(part(folder, seed, options)) for seed in range(options.seeds)], strict=True):
                header("Set", *rows[0])
                columns = zip(*(row.values() for row in rows), strict=True)
                print_row(
                    folder.name, *(cells[0] if isinstance(cells[0], str) else np.mean(cells) for cells in columns)
                )


if __name__ == "__main__":
    main()
