# %% [markdown]
# # Writing and debugging labeling functions
#
# A labeling function votes on a pair or abstains. We write three, one with a bug, and watch F1 move. The shops are
# generated, and this time they give no model numbers or brands. The truth only scores each attempt.

# %%
import re

import matplotlib.pyplot as plt

import lfkit
from lfkit import ABSTAIN, NON_MATCH

shop, other_shop, truth = lfkit.datasets.products(1000)
shop, other_shop = shop[["id", "title", "price"]], other_shop[["id", "title", "price"]]
matcher, f1 = lfkit.Matcher().fit(shop, other_shop), {}


def attempt(name, rules):
    matcher.set_rules(rules)  # the pairs are not blocked or compared again
    f1[name] = lfkit.evaluate(matcher.matches_, truth)["f1"]
    print(f"{name}: F1 {f1[name]:.3f}")
    return matcher


print(attempt("no rules", []).result(keep_columns=True).nsmallest(8, "probability").filter(like="title").to_string())

# %% [markdown]
# ## Say what you know
#
# Some of these doubtful matches differ in colour. Another colour or size is another product, so we say that.
# A function in Snorkel's style is any Python, on one pair at a time. It need not cover much, but it should be nearly
# always right where it votes, so these abstain if a title is silent.

# %%
SHORT = {"black": "blk", "white": "wht", "silver": "slv", "red": "red", "blue": "blu", "green": "grn"}


@lfkit.labeling_function()
def other_colour(x):
    titles = [set(title.lower().split()) for title in (x.left_title, x.right_title)]
    left, right = ({name for name, short in SHORT.items() if {name, short} & words} for words in titles)
    return NON_MATCH if left and right and left != right else ABSTAIN


@lfkit.labeling_function()
def other_size(x):
    left, right = (re.findall(r" (\d+)", title) for title in (x.left_title, x.right_title))
    return NON_MATCH if left and right and left != right else ABSTAIN


attempt("+ colour", [other_colour])
print(attempt("+ size", [other_colour, other_size]).changed_pairs().filter(regex="change|title").head().to_string())


# %% [markdown]
# ## A rule that hurts
#
# A refurbished product is not the new one. `@lfkit.rule` says so on whole columns at once, which is much faster.


# %%
@lfkit.rule(NON_MATCH)
def one_refurbished(pair):
    left, right = pair.left("title").contains("refurbished"), pair.right("title").contains("refurbished")
    return (left & ~right) | (right & ~left)


summary = attempt("+ refurbished, with a bug", [other_colour, other_size, one_refurbished]).rule_summary()
print(summary.query("origin == 'written'")[["coverage", "precision", "opposes", "changes"]].round(3))

# %% [markdown]
# F1 fell. You could have seen trouble without the truth: the new rule has the lowest estimated precision, and where
# nearly all pairs are non-matches, a small gap is many lost matches. So read the pairs on which it is probably wrong.

# %%
print(matcher.rule_errors(one_refurbished).head(8).filter(["left_title", "right_title"]).to_string())

# %% [markdown]
# The second shop often writes "refurb", and the rule takes those listings for new ones. The fix is the shorter word.


# %%
@lfkit.rule(NON_MATCH)
def one_refurb(pair):
    left, right = pair.left("title").contains("refurb"), pair.right("title").contains("refurb")
    return (left & ~right) | (right & ~left)


attempt("+ refurbished, fixed", [other_colour, other_size, one_refurb])

_, axes = plt.subplots(figsize=(7, 3), layout="constrained")
axes.bar_label(axes.barh(list(f1), list(f1.values())), fmt="%.3f", padding=3)
axes.set(title="F1 after each edit (generated data)", xlim=(0, 1), ylim=(len(f1) - 0.4, -0.6))
plt.savefig("02_f1.png")
plt.show()
