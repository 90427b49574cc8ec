# %% [markdown]
# # Long-tail entities from web tables
#
# A knowledge base has the famous mountains. Tables on the web list those and many more, each table in its own way. We
# want the mountains that the knowledge base lacks, once each, with their facts. All of them are generated.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import lfkit

rows, kb, truth = lfkit.datasets.mountains(1500)
print(f"{len(rows):,} rows from {rows['table'].nunique()} tables:", rows.head(8).to_string(index=False), sep="\n")
print(f"{len(kb)} instances in the knowledge base:", kb.head(3).to_string(index=False), sep="\n")

# %% [markdown]
# ## Discover
#
# lfkit clusters the rows into entities, fuses each cluster, and compares the entities with the knowledge base. The rule
# set `mountain` has four bold rules, such as that alike labels with equal elevations match. A row with no `kb_id` is
# about a new entity. The truth only scores the result.

# %%
found = lfkit.longtail.Discoverer(rules="mountain").fit(rows, kb)
result = found.clusters_.merge(truth, on="id", suffixes=("", "_true"))

print(f"Clustering: F1 {lfkit.evaluate(found.clusters_, truth)['f1']:.3f}. The rows:")
print(pd.crosstab(result["kb_id"].isna().rename("taken for new"), result["kb_id_true"].isna().rename("truly new")))

# %% [markdown]
# ## The long tail
#
# The mountains that many tables list are mostly known. The new ones are in the tail, with a row or two each, which is
# why a method that waits for many mentions would miss them.

# %%
entities = found.entities().set_index("cluster")
mentions = found.clusters_["cluster"].value_counts().clip(upper=10).rename("rows about the entity (10: or more)")
status = entities["kb_id"].isna().map({True: "new", False: "in the knowledge base"}).rename(None)

_, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
pd.crosstab(mentions, status).plot.bar(ax=axes, stacked=True, rot=0).legend(title=None)
axes.set(title="The entities found (generated data)", ylabel="entities")
plt.savefig("07_long_tail.png")
plt.show()

# %% [markdown]
# ## One new mountain
#
# Its rows each tell part of the story. Every fused fact keeps the rows that state it.

# %%
cluster = mentions[(status == "new") & (mentions <= 6)].sort_index().idxmax()
its_rows, facts = rows[found.clusters_["cluster"] == cluster], found.facts()

print(its_rows.to_string(index=False))
print(facts[facts["cluster"] == cluster].to_string(index=False))
print(found.explain(*its_rows["id"].head(2)))

# %% [markdown]
# ## Hand them to the knowledge base
#
# From the shell, this is `lfkit discover rows.csv --kb kb.csv --rules mountain --rdf new_mountains.ttl`. In place of
# `rows.csv` you can give a folder of raw tables, and lfkit maps their columns first.

# %%
found.write_rdf("new_mountains.ttl")
print(f"Wrote {len(found.entities(new=True))} new mountains to new_mountains.ttl")
