"""Choose the threshold that keeps a precision: by estimate, or by asking about a sample of the accepted pairs."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lfkit.arrays import Bools, Floats, Ints
from lfkit.crowd.panel import Ask, Panel, log_of
from lfkit.crowd.questions import NO, YES, Answer
from lfkit.learning.stage import UNKNOWN
from lfkit.matching import constants as k
from lfkit.matching.logged_samples import digest_of, logged_size
from lfkit.matching.pairs import Pairs, distinct_pairs, pair_keys, positions, subset
from lfkit.matching.questions import pair_question, question_about
from lfkit.matching.resolving import precision
from lfkit.matching.resolving.clustering import components
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.outcome import Decider, Outcome
from lfkit.matching.resolving.ranking import Ranking, ranked
from lfkit.rules.labels import MATCH

# Under its own prompt, the learner sets a logged spot check aside. So the sample stays the same when a run is resumed.
PROMPT = "Spot check: are these two the same?"


def by_estimate(decider: Decider, outcome: Outcome, target: float) -> Decider:
    """Return the decider with the lowest threshold at which the probabilities promise the precision."""
    ranking = ranked(outcome.links, outcome.partner_limit)
    cut = precision.cut_after(ranking, precision.widest(ranking, target, k.WORTH_ACCEPTING))
    return replace(decider, threshold=cut, is_strict=True)


def quality_of(outcome: Outcome, threshold: float, target: float | None) -> precision.Quality:
    """Return what spot checks have shown of an outcome, or else what its probabilities suggest."""
    if outcome.quality is not None:
        return outcome.quality
    ranking = ranked(outcome.links, outcome.partner_limit)
    return precision.estimated(ranking, ranking.steps_above(threshold), target)


@dataclass
class SpotCheck:
    """Who is asked, and the answers ``heard`` already. ``spent`` counts the questions that this check has put."""

    ask: Ask
    log: str | os.PathLike[str] | None
    heard: Sequence[Answer]
    spent: int = 0

    def run(
        self, decider: Decider, outcome: Outcome, target: float, size: int | None, seed: int
    ) -> tuple[Decider, Outcome]:
        """Ask about up to ``size`` pairs, and cut where the answers show the precision.

        Without a size, ask nothing, and use the sample that the log has answers about.
        """
        ranking = ranked(outcome.links, outcome.partner_limit)
        sampled = precision.widest(ranking, target - k.CHECKED_BEYOND, k.WORTH_ACCEPTING)
        sample = partial(_sample, ranking, sampled, seed)
        may_ask = size is not None
        if size is None:
            with log_of(self.ask, self.log) as log:
                size = logged_size(log, outcome, self.heard, sample, int(ranking.sizes[:sampled].sum()))
        steps, pairs = sample(size)
        said = self._said(outcome, pairs, may_ask=may_ask)
        if not (is_said := said != 0).any():
            return decider, outcome
        checks, pairs = precision.Checks(steps[is_said], said[is_said] > 0), subset(pairs, is_said)
        accepted, chances = precision.checked(ranking, sampled, checks, target, k.WORTH_ACCEPTING)
        decider = replace(decider, threshold=precision.cut_after(ranking, accepted), is_strict=True)
        # A "yes" that would bring unchecked pairs with it is left to the threshold.
        is_label = ~checks.is_right | (ranking.sizes[checks.steps] == 1)
        after = decider.cut(_told(outcome, decider, subset(pairs, is_label), checks.is_right[is_label]))
        bounds = precision.interval(
            ranking, accepted, checks, target, _pair_counts(after, ranking.links[np.arange(accepted)])
        )
        quality = precision.estimated(ranking, accepted, target, chances)
        likeliest = float(np.clip(quality.precision, *bounds))
        n_checked = int((checks.steps < accepted).sum())
        return decider, replace(
            after, quality=replace(quality, precision=likeliest, interval=bounds, checked=n_checked)
        )

    def _said(self, outcome: Outcome, pairs: Pairs, *, may_ask: bool) -> Floats:
        """Return for each pair a number that is positive if it is right, negative if wrong, and 0 if nobody knows."""
        records, links, source = outcome.records, outcome.links, outcome.partner_limit.source
        labels = np.append(links.labels, UNKNOWN)[positions(links.pairs, *pairs)]
        questions = [pair_question(records, pair, source, PROMPT) for pair in np.column_stack(pairs).tolist()]
        known = {answer.key for answer in self.heard}
        wanted = [
            one for one, label in zip(questions, labels, strict=True) if label == UNKNOWN and one.key not in known
        ]
        with Panel(self.ask, answers=self.log) as panel:
            panel.check(lambda key: question_about(records, source, key, PROMPT))
            panel.expect(len(wanted))
            if may_ask and any(one.key not in panel.log for one in wanted):
                panel.log.note_sample(len(questions), digest_of(records, pairs))
            while True:
                panel.ask(wanted if may_ask else [])
                if panel.dismiss(panel.log.version):
                    break
            answers = [entry.answer for one in wanted for entry in panel.log.about(one.key)]
        self.spent = len({answer.key for answer in answers})
        votes = Counter((answer.key, answer.choice) for answer in (*self.heard, *answers))
        margins = [votes[one.key, YES] - votes[one.key, NO] for one in questions]
        return np.where(labels == UNKNOWN, margins, 2.0 * labels - 1)


def _sample(ranking: Ranking, steps: int, seed: int, size: int, first: int | None = None) -> tuple[Ints, Pairs]:
    # Shuffled, so that those who stop early have still answered a fair sample.
    ranks = np.random.default_rng(seed).permutation(precision.sampled_ranks(ranking, steps, size, seed))
    return ranking.pairs_at(ranks[:first])


def _told(outcome: Outcome, decider: Decider, pairs: Pairs, is_right: Bools) -> Outcome:
    """Return the outcome with the answers as labels, but for those that go against what is settled."""
    links = outcome.links
    linked = components(outcome.partner_limit.size, *subset(links.pairs, links.settled == MATCH))
    is_open = np.append(links.settled, UNKNOWN)[positions(links.pairs, *pairs)] == UNKNOWN
    is_open &= linked[pairs[0]] != linked[pairs[1]]
    pairs = subset(pairs, is_open)
    told = outcome.pool.score(decider.scorer, distinct_pairs([pairs])).labelled(pairs, is_right[is_open].astype(int))
    return replace(outcome, links=links.overruled(replace(told, probability=told.labels.astype(float))))


def _pair_counts(outcome: Outcome, steps: Links) -> precision.PairCounts:
    """Count an outcome's pairs by whether these steps of a ranking hold them."""
    chosen = outcome.links[outcome.chosen]
    if outcome.clusters is None:
        is_ranked = np.isin(pair_keys(*chosen.pairs), pair_keys(*steps.pairs))
        counts = len(is_ranked), int(is_ranked.sum())
    else:
        groups = components(outcome.partner_limit.size, *steps.pairs)
        is_ranked = groups[chosen.first] == groups[chosen.second]
        counts = _pairs_within(outcome.clusters), _pairs_within(groups << 32 | outcome.clusters)
    return precision.PairCounts(*counts, int((~is_ranked & (chosen.labels == MATCH)).sum()))


def _pairs_within(clusters: Ints) -> int:
    sizes = np.unique(clusters, return_counts=True)[1]
    return int(sizes @ (sizes - 1) // 2)
