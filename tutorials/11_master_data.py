# %% [markdown]
# # Master data, month after month
#
# A company keeps its customers in a database, some of them more than once. Each month it wants one lasting number and
# one best record for each customer. The customers are generated, and a simulated person gives the answers.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import lfkit
from lfkit.tables.reading import read_frame

DATABASE = "sqlite:///crm.db"
everyone, truth = lfkit.datasets.people(3000)
everyone["updated"] = pd.date_range("2024-01-01", periods=len(everyone), freq="h")
person = lfkit.MatchOracle(truth)
lfkit.write_tables({f"{DATABASE}#customers": everyone[:2850]}, replace=True)


def scored(matcher):
    return lfkit.evaluate(matcher.clusters_, truth[truth["id"].isin(matcher.clusters_["id"])])


# %% [markdown]
# ## May: ask for a precision
#
# Merging two different customers is worse than missing a duplicate, so at least 95% of the merged pairs must be right.
# Without answers, that is only an estimate. With a budget, most questions are spot checks, which can show it.

# %%
matcher = lfkit.Matcher(rules="person", ignore=["updated"], precision=0.95).fit(f"{DATABASE}#customers")
print(matcher.quality_)
may = matcher.refine(200, person).quality_
print(may)
scores, numbers = {"May": scored(matcher)}, matcher.clusters_.set_index("id")["cluster"]
lfkit.save(matcher, "model")

# %% [markdown]
# ## Review the doubtful pairs
#
# The review has both records of each close call, the most valuable first. Someone labels the first eighty.

# %%
review = matcher.review()
review.loc[:79, "label"] = [str(int(person.is_match(*pair))) for pair in review.iloc[:80, :2].to_numpy()]
lfkit.write_tables({"review.xlsx": review})
print(review[["left_id", "right_id", "probability", "label", "left_last_name", "right_last_name"]].head())

# %% [markdown]
# ## June: follow the table
#
# Customers have come, gone and moved. A sync reads the whole table as it is now, and takes the review as labels. It
# warns if some of those name a deleted row.

# %%
june = everyone[30:].copy()
june.loc[100:150, "city"] = "Springfield"
lfkit.write_tables({f"{DATABASE}#customers": june}, replace=True)

scores["June, unreviewed"] = scored(lfkit.load("model").sync(f"{DATABASE}#customers"))
matcher = lfkit.load("model").sync(f"{DATABASE}#customers", labels="review.xlsx")
scores["June"], changes = scored(matcher), matcher.changes_
kept = (matcher.clusters_.set_index("id")["cluster"] - numbers).dropna().eq(0).mean()
print(f"{kept:.1%} of the records kept their number. The table of changes explains the rest:")
print(changes.groupby("change").head(2).to_string(index=False))

# %% [markdown]
# ## Write golden records back
#
# In each golden record the newest value survives, and the lineage says which row gave it. All four tables are written
# in one transaction, so a reader never sees June's clusters beside May's records.

# %%
results = {
    "clusters": matcher.clusters_,
    "golden": matcher.entities(prefer="newest=updated"),
    "lineage": matcher.lineage(prefer="newest=updated"),
    "changes": changes,
}
lfkit.write_tables({f"{DATABASE}#{name}": frame for name, frame in results.items()}, replace=True)
lfkit.save(matcher, "model")
print(read_frame(f"{DATABASE}#select * from lineage where cluster = 40"))

pd.DataFrame(scores).T[["precision", "recall"]].plot.bar(rot=0, ylim=(0, 1), title="Pairs, against the true clusters")
plt.savefig("master_data.png")
plt.show()
