# %% [markdown]
# # Schemas and repair
#
# A branch sends an export of its orders, with its own column names and many wrong cells. We match its columns with the
# head office's ledger, and then use the ledger to mend it. Both tables are generated. The clean export only scores the
# result and plays the simulated person.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import lfkit
from lfkit.repair import Repairer, RepairOracle

export, clean, ledger, true_columns = lfkit.datasets.orders(1000)
print(export.head(3).to_string(index=False), ledger.head(3).to_string(index=False), sep="\n\n")

# %% [markdown]
# ## Match the columns
#
# lfkit compares names and values. It reads abbreviations, and can place a nameless column such as `col7` by its values
# alone. A column may have no partner. The plot shows the runners-up too.

# %%
candidates = lfkit.schema.align(export, ledger)
matched = candidates.query("match == 1")
print(matched.round(2).to_string(index=False))
print(f"{len(matched.merge(true_columns))} of these are right, out of {len(true_columns)} true pairs.")

grid = candidates.pivot_table("score", "source_column", "target_column")
grid = grid.loc[export.columns, pd.Index(true_columns["target_column"]).union(ledger.columns, sort=False)]

figure, axes = plt.subplots(figsize=(6.5, 5), layout="constrained")
figure.colorbar(axes.imshow(grid, cmap="Blues", vmin=0, vmax=1), label="score")
axes.set_xticks(range(grid.shape[1]), grid.columns, rotation=45, ha="right")
axes.set_yticks(range(grid.shape[0]), grid.index)
axes.set(title="Export and ledger columns (generated data)")
plt.savefig("09_columns.png")
plt.show()

# %% [markdown]
# ## Repair from the table alone
#
# lfkit mines dependencies, such as that a postcode gives the town, and mends the cells that break them. It changes a
# cell only if the fix is more likely right than wrong.

# %%
wrong = {"as sent": export.ne(clean).sum()}
wrong["the table alone"] = Repairer().fit(export).table_.ne(clean).sum()

# %% [markdown]
# ## Add master data
#
# The ledger knows most of the customers. The matched columns put its records under the export's names.

# %%
renamed = ledger.rename(columns=dict(zip(matched["target_column"], matched["source_column"], strict=True)))
repairer = Repairer(master=renamed[["cust", "tel", "town", "zip", "col7"]].drop_duplicates()).fit(export)
wrong["+ master data"] = repairer.table_.ne(clean).sum()

# %% [markdown]
# ## Ask
#
# Half of the weights end in "kg". Nothing in the data says which half is wrong, but one correction does, and it becomes
# a rule for the whole column. A simulated person answers here; pass `"browser"` to answer yourself.

# %%
repairer.refine(20, RepairOracle(clean))
wrong["+ 20 simulated answers"] = repairer.table_.ne(clean).sum()

wrong = pd.DataFrame(wrong).T
wrong = wrong.loc[:, wrong.any()]
print("Wrong cells:", wrong, sep="\n")

_, axes = plt.subplots(figsize=(7, 3), layout="constrained")
wrong.plot.barh(ax=axes, stacked=True, title="Wrong cells left (generated data)").invert_yaxis()
axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.savefig("09_repair.png")
plt.show()

# %% [markdown]
# A repair can be wrong too, so every change is listed with its rule. Read the least sure ones first.

# %%
print(repairer.changes_.nsmallest(5, "confidence").round(2).to_string(index=False))
