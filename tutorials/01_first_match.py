# %% [markdown]
# # A first match, with no labels
#
# Two shops sell partly the same products, and each describes them in its own way. We want the pairs of listings that
# are one product. The tables are generated, so we know the true pairs. They serve only to score the result.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import lfkit

shop, other_shop, truth = lfkit.datasets.products(1000)
print(shop.head(3).to_string(index=False), other_shop.head(3).to_string(index=False), sep="\n\n")

# %% [markdown]
# ## Match
#
# One call does it. It takes your own frames or file paths as well.

# %%
matches = lfkit.match(shop, other_shop)
print(matches.head())
print("Precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}".format(**lfkit.evaluate(matches, truth)))

# %% [markdown]
# ## What lfkit worked out
#
# A `Matcher` does the same and keeps its reasons. It finds each column's kind and how many partners a listing may have.
# Then it proposes rules, which vote on pairs. Their precision is estimated without any truth.

# %%
matcher = lfkit.Matcher().fit(shop, other_shop)
print("Kinds:", matcher.kinds_, "\nPartners:", matcher.partners_)
print(matcher.rule_summary().query("coverage > 0")[["label", "coverage", "precision"]].round(3))

# %% [markdown]
# Any decision can be explained. Here is the match that lfkit is least sure of. In a notebook, leave out the `print` to
# see it as a chart.

# %%
doubtful = matcher.matches_.nsmallest(1, "probability").iloc[0]
print(matcher.explain(doubtful["left_id"], doubtful["right_id"]))

# %% [markdown]
# ## Where the mistakes are
#
# Most matches are near certainty, and the others are more often wrong. So if you can check only a few, start from the
# lowest probability.

# %%
checked = matcher.result(keep_columns=True).merge(truth, how="left", indicator=True)
checked["wrong"] = checked["_merge"] == "left_only"
bands = checked.groupby(pd.cut(checked["probability"], [0, 0.7, 0.9, 0.99, 1]), observed=True)["wrong"]

_, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
bands.mean().plot.bar(ax=axes, rot=0, title="Wrong matches by probability (generated data)", ylabel="share wrong")
axes.bar_label(axes.containers[0], [f"{wrong.sum()} of {len(wrong)}" for _, wrong in bands])
axes.margins(y=0.1)
plt.savefig("01_probabilities.png")
plt.show()

# %% [markdown]
# The sure mistakes are look-alikes, such as a product and its refurbished twin. Nothing in the tables says that this
# one word matters. You know that it does, and the next tutorial turns such knowledge into rules.

# %%
for pair in checked[checked["wrong"]].nlargest(3, "probability").itertuples():
    print(pair.left_title, pair.right_title, sep="\n", end="\n\n")

# %% [markdown]
# ## Keep it
#
# The report is one web page with the rules, the doubtful cases and their reasons. A saved matcher loads without
# fitting again, and can look for one listing in the other shop.

# %%
lfkit.write_report(matcher, "report.html", truth=truth)
lfkit.save(matcher, "model")

listing = shop.drop(columns="id").iloc[0].to_dict()
partners = lfkit.load("model").lookup(listing)
print(listing["title"], partners.merge(other_shop)[["id", "probability", "title"]].to_string(index=False), sep="\n")
print("Open report.html in a browser.")

# %% [markdown]
# From the shell, all this is `lfkit match shop.csv other.csv --out matches.csv --report report.html --save model`.
