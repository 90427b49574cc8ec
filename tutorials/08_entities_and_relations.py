# %% [markdown]
# # Entities and relations
#
# From plain business news, we want a table of who bought whom, who works where, and where each company is based. We
# start with a few names of each type and no labelled text. The news is generated from templates, so it is far more
# regular than real text: expect lower scores on yours.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import lfkit
from lfkit.extraction import EntityExtractor, EntityOracle, RelationExtractor, RelationOracle, pair_entities

news = lfkit.datasets.news(1000)
print(*news.texts["text"].head(), news.seeds.groupby("type").head(2), sep="\n")


def score(found, truth):
    right = len(found.merge(truth))
    return {"precision": right / len(found), "recall": right / len(truth)}


# %% [markdown]
# ## Find the names
#
# lfkit learns from the seeds' spelling and surroundings. Then it asks about the spans that it is least sure of. A
# simulated person answers from the truth; pass `"browser"` to answer yourself.

# %%
names = EntityExtractor().fit(news.texts, seeds=news.seeds)
entity_scores = {f"{len(news.seeds)} seeds": score(names.entities_, news.entities)}

names.refine(40, EntityOracle(news.entities))
entity_scores["+ simulated answers"] = score(names.entities_, news.entities)
print(pd.DataFrame(entity_scores).round(3))

# %% [markdown]
# ## Relate them
#
# `pair_entities` marks each two names that share a sentence. A rule votes 1, 2 or 3 for the relations, in the order
# in which we list them. These rules are bold and incomplete: "bought" also fires on "bought parts from".

# %%
RELATIONS = ["acquired", "works_for", "based_in"]


@lfkit.rule(1)
def buys(item):
    return (item["head_type"] == "company") & item["middle"].contains("bought|acquired|took over", regex=True)


@lfkit.rule(2)
def works(item):
    return item["middle"].contains("works for|hired by|has joined", regex=True)


@lfkit.rule(3)
def based(item):
    return item["middle"].contains("based in|headquarter", regex=True)


sentences, true_relations = pair_entities(news.texts, names.entities_), news.relations.query("label != 'none'")
relations = RelationExtractor([buys, works, based], relations=RELATIONS).fit(sentences)
relation_scores = {"3 rules": score(relations.relations_.query("label != 'none'"), true_relations)}

# %% [markdown]
# The rules miss most wordings. lfkit asks about sentences that may hold others, and mines phrases from the answers.
# A relation counts as right only if both names were found exactly, so these scores are for the whole pipeline.

# %%
relations.refine(100, RelationOracle(news.relations))
found = relations.relations_.query("label != 'none'")
relation_scores["+ simulated answers"] = score(found, true_relations)

print(pd.DataFrame(relation_scores).round(3))
print(relations.rule_summary().query("origin == 'mined' and label != 'none'")["label"].head(8).to_string())
for row in sentences.merge(found).head().itertuples():
    print(row.text[row.head_start : row.head_end], row.label, row.text[row.tail_start : row.tail_end], sep=" | ")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), sharey=True, layout="constrained")
figure.suptitle("Extraction from news (generated data)")
pd.DataFrame(entity_scores).T.plot.bar(ax=left, rot=0, title="Entities", legend=False)
pd.DataFrame(relation_scores).T.plot.bar(ax=right, rot=0, title="Relations").legend(
    loc="upper left", bbox_to_anchor=(1, 1)
)
plt.savefig("08_scores.png")
plt.show()
