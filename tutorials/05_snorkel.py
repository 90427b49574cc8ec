# %% [markdown]
# # lfkit in a Snorkel project
#
# You have a Snorkel project and want to keep its labeling functions. This one finds takeovers in generated business
# news. Each sentence names two companies, and the truth only scores the results and plays the simulated person.

# %%
import warnings

import matplotlib.pyplot as plt
import snorkel.labeling
import snorkel.labeling.model
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score
from snorkel.labeling import LabelingFunction, LFAnalysis

import lfkit
from lfkit.crowd import simulated_person
from lfkit.interop.snorkel import LabelModel, PandasLFApplier

warnings.filterwarnings("ignore", "Input has data type int64")  # from SciPy, about Snorkel's LFAnalysis

news = lfkit.datasets.news(3000)
data = news.sentences.merge(news.relations).query("head_type == tail_type == 'company'").reset_index(drop=True)
truth = (data.pop("label") == "acquired").astype(int)
print(*data["text"].head(), sep="\n")

# %% [markdown]
# ## The project as it stands
#
# This cell is plain Snorkel: keyword functions, an applier and a label model.


# %%
def keyword(x, words, vote):
    return vote if any(word in x.text for word in words) else -1


KEYWORDS = {
    "buying": (["bought", "buy", "acquired"], 1),
    "taking": (["took over", "takeover", "snapped up"], 1),
    "owning": (["owns", "subsidiary", "acquired"], 1),
    "money": (["paid", "deal", "bought"], 1),
    "trade": (["parts", "contract", "licence", "warehouse"], 0),
    "rivalry": (["sued", "competes", "damages", "outsold"], 0),
    "failure": (["denied", "dropped", "gave up", "lost"], 0),
}
lfs = [LabelingFunction(name, keyword, {"words": words, "vote": vote}) for name, (words, vote) in KEYWORDS.items()]

L = snorkel.labeling.PandasLFApplier(lfs).apply(data, progress_bar=False)
print(LFAnalysis(L, lfs).lf_summary().round(2))

theirs = snorkel.labeling.model.LabelModel(cardinality=2, verbose=False)
theirs.fit(L, n_epochs=500, seed=0, progress_bar=False)
f1 = {"Snorkel's label model": f1_score(truth, theirs.predict(L) == 1)}

# %% [markdown]
# ## Change one import
#
# lfkit has an applier and a label model with Snorkel's signatures. The applier gives the same matrix. The model is
# another one: it estimates the class balance, and has no epochs or learning rate to tune.

# %%
assert (PandasLFApplier(lfs).apply(data, progress_bar=False) == L).all()

ours = LabelModel(cardinality=2)
ours.fit(L)
f1["lfkit's label model"] = f1_score(truth, ours.predict(L) == 1)

# %% [markdown]
# ## Add an end model, and ask
#
# No label model can mend what the keywords get wrong, such as "bought parts from". `RuleLearner` takes the same
# functions and trains a classifier on your features. Alone, that mostly repeats the keywords, but it carries each
# answer over to similar sentences. A simulated person answers here. Pass `"browser"` to answer yourself.

# %%
features = CountVectorizer(ngram_range=(1, 2), min_df=10, binary=True).fit_transform(data["text"])
learner = lfkit.RuleLearner(lfs, classes=["other", "takeover"]).fit(data, features=features)
f1["+ an end model"] = f1_score(truth, learner.predictions_)

person = simulated_person({(key,): learner.classes_[label] for key, label in zip(data["id"], truth, strict=True)})
learner.refine(40, person)
f1[f"+ {len(learner.answers_)} simulated answers"] = f1_score(truth, learner.predictions_)
print(*(f"{name}: F1 {score:.3f}" for name, score in f1.items()), sep="\n")

_, axes = plt.subplots(figsize=(7, 2.8), layout="constrained")
axes.bar_label(axes.barh(list(f1), list(f1.values())), fmt="%.3f", padding=3)
axes.set(title="F1 from the same functions (generated data)", xlim=(0, 1.1), ylim=(len(f1) - 0.4, -0.6))
plt.savefig("05_f1.png")
plt.show()

# %% [markdown]
# ## And back
#
# An lfkit rule is a Snorkel `LabelingFunction`, so Snorkel's own tools take it.


# %%
@lfkit.rule(0)
def only_an_offer(item):
    return item["text"].contains("offer")


L = snorkel.labeling.PandasLFApplier([only_an_offer]).apply(data, progress_bar=False)
print(LFAnalysis(L, [only_an_offer]).lf_summary(truth.to_numpy()).round(2).to_string())
