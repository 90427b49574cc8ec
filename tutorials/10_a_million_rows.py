# %% [markdown]
# # A million rows, and Dask
#
# The call that deduplicates a thousand people also does a million. Past 80,000 records, lfkit fits its models to a
# sample and scores the rest in chunks. The register here is generated, and its true clusters only score the result.

# %%
import logging
import time

import matplotlib.pyplot as plt
import pandas as pd
from distributed import Client

import lfkit

people, truth = lfkit.datasets.people(1_000_000)
people[:100_000].to_parquet("people.parquet")

# %% [markdown]
# ## One machine
#
# Time grows with the rows, not with the pairs of rows: of half a million million pairs, a few million are looked at.

# %%
seconds = {}
for rows in [100_000, 300_000, 1_000_000]:
    start = time.perf_counter()
    matcher = lfkit.Matcher(rules="person").fit(people[:rows])
    seconds[rows] = time.perf_counter() - start
    print(f"{rows:>9,} rows, {matcher.n_candidates_:>9,} candidate pairs, {seconds[rows]:4.1f} s")
scores = lfkit.evaluate(matcher.clusters_, truth)
print("precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}".format(**scores))

pd.Series(seconds).plot(marker="o", xlabel="rows", ylabel="seconds", xlim=(0, 1.05e6), ylim=(0, None))
plt.title("Time to deduplicate (generated data)")
plt.savefig("10_time.png")
plt.show()

# %% [markdown]
# ## One record against the million
#
# `lookup` takes what is known about someone. The first call builds an index, and later ones are quick.

# %%
caller = people.dropna().iloc[0]
found = matcher.lookup(caller[["first_name", "last_name", "date_of_birth", "phone"]])
print(found.merge(people).to_string(index=False))

# %% [markdown]
# ## Many machines
#
# With a `client`, Dask's workers read the Parquet file, block, compare and score, and the result is the same. These
# workers are threads, so that this file runs anywhere. For a real cluster, give `Client` its scheduler's address.

# %%
with Client(processes=False, dashboard_address=None, silence_logs=logging.ERROR) as client:
    on_workers = lfkit.dedupe("people.parquet", rules="person", client=client)
same = on_workers.equals(lfkit.dedupe("people.parquet", rules="person"))
print("The same as on one machine:", same)

# %% [markdown]
# From the shell, that is `lfkit dedupe people.parquet --rules person --scheduler ADDRESS --out clusters.parquet`.
