"""Seeded label matrices with a known truth, in Snorkel's form."""

import numpy as np


def one_sided(rng, truth, prior, size):
    """Rules that each vote one class: on much of that class, and on a little of the rest."""
    for rule in range(size):
        label = rule % len(prior)
        rate = np.where(truth == label, rng.uniform(0.25, 0.7), rng.uniform(0.005, 0.06))
        yield np.where(rng.random(len(truth)) < rate, label, -1)


def positive_only(rng, truth, prior, size):
    """One-sided rules, none of which votes for the commonest class."""
    for rule in range(size):
        label = 1 + rule % (len(prior) - 1)
        rate = np.where(truth == label, rng.uniform(0.3, 0.7), rng.uniform(0.002, 0.04))
        yield np.where(rng.random(len(truth)) < rate, label, -1)


def many_sided(rng, truth, prior, size, accuracy=(0.6, 0.95)):
    """Rules that abstain at random, and otherwise vote any class."""
    for _ in range(size):
        wrong = (truth + rng.integers(1, len(prior), len(truth))) % len(prior)
        votes = np.where(rng.random(len(truth)) < rng.uniform(*accuracy), truth, wrong)
        yield np.where(rng.random(len(truth)) < rng.uniform(0.2, 0.8), votes, -1)


def correlated(rng, truth, prior, size):
    """Rules of both sorts, and four noisy copies each of two weak ones."""
    yield from one_sided(rng, truth, prior, size // 2)
    yield from many_sided(rng, truth, prior, size // 2)
    for original in list(many_sided(rng, truth, prior, 2, accuracy=(0.6, 0.7))):
        for _ in range(4):
            yield np.where(rng.random(len(truth)) < 0.1, rng.permutation(original), original)


def shared_errors(rng, truth, prior, size):
    """One-sided rules in threes, each three reading the same misleading view of the truth."""
    for _ in range(size // 3 + 1):
        view = np.where(rng.random(len(truth)) < 0.15, rng.integers(0, len(prior), len(truth)), truth)
        rules = list(one_sided(rng, view, prior, max(3, len(prior))))
        yield from (rules[place] for place in rng.permutation(len(rules)))


def shared_cause(rng, truth, prior, size):
    """One-sided thresholds on scores, of which those for one class have half of their noise in common."""
    common = rng.normal(size=(len(prior), len(truth)))
    for rule in range(size):
        label = rule % len(prior)
        noise = (common[label] + rng.normal(size=len(truth))) / np.sqrt(2)
        yield np.where(rng.uniform(1.6, 2.6) * (truth == label) + noise > 1.9, label, -1)


def adversarial(rng, truth, prior, size):
    """A quarter of the rules are worse than chance."""
    yield from one_sided(rng, truth, prior, size // 2)
    yield from many_sided(rng, truth, prior, size // 2)
    yield from many_sided(rng, truth, prior, size // 6, accuracy=(0.02, 0.6 / len(prior)))
    yield from one_sided(rng, (truth + 1) % len(prior), prior, size // 6)


def ladders(rng, truth, prior, size):
    """Four nested thresholds on each of several similarities, some of them missing. For two classes."""
    for _ in range(size // 2):
        alike = np.where(truth == 1, rng.random(len(truth)) < rng.uniform(0.6, 0.95), False)
        alike |= rng.random(len(truth)) < 10 ** rng.uniform(-3, -0.5)
        similarity = np.where(alike, rng.beta(6, 0.8, len(truth)), rng.beta(2, rng.uniform(3, 8), len(truth)))
        similarity[rng.random(len(truth)) < rng.uniform(0, 0.3)] = np.nan
        yield from (np.where(similarity >= bound, 1, -1) for bound in (0.9, 0.7))
        yield from (np.where(similarity < bound, 0, -1) for bound in (0.5, 0.3))


def keywords(rng, truth, prior, size):
    """Many narrow rules. Each knows one of its class's topics, so that rules for one class seldom meet."""
    topic = rng.geometric(0.25, len(truth))
    for rule in range(4 * size):
        label = rule % len(prior)
        hit = (truth == label) & (topic == rng.integers(1, 10))
        yield np.where(rng.random(len(truth)) < np.where(hit, 0.6, hit.mean() * rng.uniform(0, 0.3)), label, -1)


def exceptions(rng, truth, prior, size):
    """Keywords, and a broad rule for the first class that also takes in all of every other keyword's items."""
    narrow = np.column_stack(list(keywords(rng, truth, prior, size)))
    yield from narrow.T
    inside = (narrow[:, 1::2] >= 0).any(axis=1)
    yield np.where(inside | (rng.random(len(truth)) < np.where(truth == 0, 0.7, 0.1)), 0, -1)


def simulate(style, prior, n_items, size, seed):
    """Return the label matrix and the truth. ``size`` is about the number of rules."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(prior), n_items, p=prior)
    return np.column_stack(list(style(rng, truth, prior, size))), truth


def grid(seed):
    """Yield a name, the true prior, the label matrix and the truth for each cell."""
    styles = [one_sided, positive_only, many_sided, correlated, shared_errors, adversarial]
    for share in (0.001, 0.01, 0.05, 0.2, 0.5):
        for place, style in enumerate([*styles, ladders, shared_cause, keywords, exceptions]):
            prior, n_items = np.array([1 - share, share]), max(20_000, int(200 / share))
            cell = simulate(style, prior, n_items, 12, [seed, place, int(1000 * share)])
            yield f"{style.__name__}, {share:.1%} positive", prior, *cell
    for n_classes in (3, 5, 10):
        for place, style in enumerate([*styles, shared_cause, keywords, exceptions]):
            prior = np.linspace(3, 1, n_classes) / (2 * n_classes)
            cell = simulate(style, prior, 20_000, max(12, 2 * n_classes), [seed, place, 0, n_classes])
            yield f"{style.__name__}, {n_classes} classes", prior, *cell
