# %% [markdown]
# # Mined rules, the GAN and the crowd game
#
# Rules need not be written: lfkit can mine them, rate them, and spend a few questions to a person where they help most.
# The shops are generated, and give only titles and prices.

# %%
import sys

import matplotlib.pyplot as plt
import pandas as pd

import lfkit
from lfkit.interop.snorkel import PandasLFApplier

IN_BROWSER = "--browser" in sys.argv  # in a notebook, set this to True to answer the last part yourself

shop, other_shop, truth = lfkit.datasets.products(500)
shop, other_shop = shop[["id", "title", "price"]], other_shop[["id", "title", "price"]]


def f1(matcher):
    return lfkit.evaluate(matcher.matches_, truth)["f1"]


# %% [markdown]
# ## Mine and rate
#
# lfkit mines candidate rules from the pairs' words and features. A GAN learns which pairs look like matches, and a
# rule's confidence is how far its votes agree with that. A few rules that are sure and cover much are kept.
# `export_rules` writes them as plain Python, to read, edit and pass back as `rules=`.

# %%
matcher = lfkit.Matcher(mine=True).fit(shop, other_shop)
summary = matcher.rule_summary()
print(summary.query("origin == 'mined'")[["label", "coverage", "confidence"]].round(3).to_string())
matcher.export_rules("mined_rules.py")

# %% [markdown]
# The GAN saw no label. Since we have the truth, we can set its confidence beside each rule's real precision.

# %%
pairs = matcher.pairs_frame().merge(truth.assign(true=1), how="left").fillna({"true": 0})
votes = pd.DataFrame(PandasLFApplier(matcher.learner_.rules_).apply(pairs, progress_bar=False))
summary["true precision"] = (votes.eq(pairs["true"], axis=0).sum() / votes.ne(lfkit.ABSTAIN).sum()).to_numpy()

_, axes = plt.subplots(figsize=(5.5, 4.5), layout="constrained")
axes.axline((1, 1), slope=1, color="lightgrey", zorder=0)
for origin, rules in summary.groupby("origin"):
    axes.scatter(rules["confidence"], rules["true precision"], label=f"{origin} rules", alpha=0.7)
axes.set(title="Rules rated with no labels (generated data)", xlabel="the GAN's confidence", ylabel="true precision")
axes.legend()
plt.savefig("04_confidence.png")
plt.show()

# %% [markdown]
# ## A simulated crowd
#
# Mined rules come from the matcher's own beliefs, so they tell it little that is new. Answers do. A question shows a
# pair, or a rule with ten examples. Here a simulated person answers from the truth.
#
# In Fan and Li's game, one player has rules validated, and the other has pairs checked to refute them. lfkit's default
# asks whatever has the most expected gain, and carries each answer over to similar pairs. A budget counts earlier
# answers, so each call continues the last.

# %%
budgets, curves = [30, 100], {}
for strategy in ["crowdgame", "default"]:
    matcher, person = lfkit.Matcher().fit(shop, other_shop), lfkit.MatchOracle(truth)
    curves[strategy] = [f1(matcher)] + [f1(matcher.refine(budget, person, strategy=strategy)) for budget in budgets]
curves = pd.DataFrame(curves, index=pd.Index([0, *budgets], name="simulated answers"))
print(curves.round(3))

_, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
curves.plot(ax=axes, marker="o", title="What answers buy (generated data)", ylabel="F1")
plt.savefig("04_answers.png")
plt.show()

# %% [markdown]
# ## One answer about a rule
#
# Some things no table can tell. In these generated offers, another colour is another product and a seller's remark
# is not, but each is a word or two of a title. So lfkit mines rules about families of words, and asks about those that
# would change most decisions. A rule that the person accepts overrules the models.

# %%
offers, products = lfkit.datasets.offers(300)
person = lfkit.MatchOracle(products)
runs = {
    "no answers": lfkit.Matcher().fit(offers),
    "10 questions about pairs": lfkit.Matcher().fit(offers).refine(10, person, strategy="uncertain"),
    "10 about rules and pairs": (asked := lfkit.Matcher().fit(offers).refine(10, person)),
}
for answer in asked.learner_.answers_:
    print(f"{answer.choice:3}  {' '.join(answer.key)}")
for name, run in runs.items():
    print(f"F1 with {name}: {lfkit.evaluate(run.result(), products)['f1']:.3f}")

# %% [markdown]
# ## Your turn, in the browser
#
# Run this file with `--browser` and a local page opens. Press Y, N or U for unsure, and Z to undo. Another size or
# colour, or a refurbished one, is another product. Each answer goes at once into `answers.db`, so you can stop, and a
# second run goes on from there.

# %%
if IN_BROWSER:
    matcher = lfkit.Matcher().fit(shop, other_shop)
    before = f1(matcher)
    matcher.refine(25, lfkit.crowd.Browser("answers.db"))
    print(f"Your answers: {len(matcher.learner_.answers_)}. F1 was {before:.3f}, and is now {f1(matcher):.3f}.")
else:
    print("To answer questions yourself, run this tutorial with --browser.")
