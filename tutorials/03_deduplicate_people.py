# %% [markdown]
# # Deduplicating people
#
# A register has entered some people more than once. Their records differ by typos, nicknames, blanks and moves, while
# different people share a home and a surname. The register is generated, and its true clusters only score the result.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import lfkit

people, truth = lfkit.datasets.people(3000)
print(people.head().to_string(index=False))

# %% [markdown]
# ## Cluster
#
# `dedupe` gives each record a cluster. The rule set `person` adds what holds for people in any table, such as that
# relatives share an address. It finds its columns by their names. Scores count the pairs of records in a cluster.

# %%
for rules in [None, "person"]:
    scores = lfkit.evaluate(lfkit.dedupe(people, rules=rules), truth)
    print("rules={}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}".format(rules, **scores))

# %% [markdown]
# ## One record for each person
#
# A `Matcher` fitted to one table clusters it too, and can fuse each cluster. Each fused cell is the value that most of
# the person's records hold, so blanks fill and typos are outvoted.

# %%
matcher = lfkit.Matcher(rules="person").fit(people)
clustered, fused = matcher.result(keep_columns=True), matcher.entities()
largest = clustered["cluster"].mode()[0]

print(f"{len(people):,} records became {len(fused):,} people. One of them:")
print(clustered[clustered["cluster"] == largest].to_string(index=False))
print(fused[fused["cluster"] == largest].to_string(index=False))

# %%
sizes = pd.DataFrame({"found": clustered["cluster"], "true": truth["cluster"]})
sizes = sizes.apply(lambda clusters: clusters.value_counts().value_counts()).sort_index()
filled = pd.DataFrame({"records": people.notna().mean(), "fused": fused.notna().mean()}).dropna()

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
figure.suptitle("Deduplicating a register (generated data)")
sizes.plot.bar(ax=left, logy=True, rot=0, xlabel="records in the cluster", ylabel="clusters")
filled.plot.barh(ax=right, xlabel="share of cells with a value", xlim=(0, 1.3), xticks=[0, 0.25, 0.5, 0.75, 1])
plt.savefig("03_clusters.png")
plt.show()

# %% [markdown]
# ## Why a household stays apart
#
# These two records share a surname and a street, and are in different clusters.

# %%
household = ["last_name", "street"]
housemates = clustered.dropna().merge(clustered.dropna(), on=household).query("cluster_x != cluster_y")
print(matcher.explain(*housemates.iloc[0][["id_x", "id_y"]]))

# %% [markdown]
# From the shell, all this is `lfkit dedupe people.csv --rules person --out clusters.csv --entities fused.csv`.
