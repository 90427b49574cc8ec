"""The objects that a setting may hold, such as a rule or an end model: each one's stored name, and where it lives.

They are stored by their constructors' arguments. A stored name never changes: a class that moves gets a new path here.
"""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

CLASSES = {
    # Rules that are data
    "Threshold": "lfkit.rules.threshold:Threshold",
    "ThresholdRule": "lfkit.rules.threshold:ThresholdRule",
    "KeywordRule": "lfkit.rules.keywords:KeywordRule",
    "KeywordPairRule": "lfkit.rules.keywords:KeywordPairRule",
    "Family": "lfkit.rules.families:Family",
    "FamilyRule": "lfkit.rules.families:FamilyRule",
    "CueRule": "lfkit.extraction.entities.rules:CueRule",
    "PhraseRule": "lfkit.extraction.relations.rules:PhraseRule",
    "SeedRule": "lfkit.extraction.relations.rules:SeedRule",
    "WordRule": "lfkit.schema.rules:WordRule",
    "DependencyRule": "lfkit.repair.rules.dependencies:DependencyRule",
    "EditingRule": "lfkit.repair.rules.master:EditingRule",
    "KnowledgeRule": "lfkit.repair.rules.master:KnowledgeRule",
    "SherlockRule": "lfkit.repair.rules.master:SherlockRule",
    "RewriteRule": "lfkit.repair.rules.rewrites:RewriteRule",
    "FixingRule": "lfkit.repair.rules.fixing:FixingRule",
    "SourcesRule": "lfkit.repair.rules.sources:SourcesRule",
    "SimilarityRule": "lfkit.repair.rules.similarity:SimilarityRule",
    # Aggregators and stages
    "LabelModel": "lfkit.learning.label_model:LabelModel",
    "MLP": "lfkit.learning.aggregators:MLP",
    "MostConfidentRule": "lfkit.learning.aggregators:MostConfidentRule",
    "WeightedMajority": "lfkit.learning.aggregators:WeightedMajority",
    "GAN": "lfkit.learning.gan:GAN",
    "EndModel": "lfkit.learning.end_model:EndModel",
    "Ensemble": "lfkit.learning.ensemble:Ensemble",
    "BootstrappedForest": "lfkit.learning.forest:BootstrappedForest",
    # scikit-learn
    "ExtraTreesClassifier": "sklearn.ensemble:ExtraTreesClassifier",
    "RandomForestClassifier": "sklearn.ensemble:RandomForestClassifier",
    "SimpleImputer": "sklearn.impute:SimpleImputer",
    "LogisticRegression": "sklearn.linear_model:LogisticRegression",
    "BernoulliNB": "sklearn.naive_bayes:BernoulliNB",
    "ComplementNB": "sklearn.naive_bayes:ComplementNB",
    "GaussianNB": "sklearn.naive_bayes:GaussianNB",
    "MultinomialNB": "sklearn.naive_bayes:MultinomialNB",
    "Pipeline": "sklearn.pipeline:Pipeline",
    "MaxAbsScaler": "sklearn.preprocessing:MaxAbsScaler",
    "MinMaxScaler": "sklearn.preprocessing:MinMaxScaler",
    "StandardScaler": "sklearn.preprocessing:StandardScaler",
    "LinearSVC": "sklearn.svm:LinearSVC",
    "DecisionTreeClassifier": "sklearn.tree:DecisionTreeClassifier",
    "ExtraTreeClassifier": "sklearn.tree:ExtraTreeClassifier",
}
_BY_CLASS_NAME = {path.partition(":")[2]: name for name, path in CLASSES.items()}


def class_named(name: str) -> type:
    """Import one of the allowed classes."""
    if name not in CLASSES:
        raise ValueError(f"it holds the unknown type {name!r}")
    kind: type = pkgutil.resolve_name(CLASSES[name])
    return kind


def name_of(kind: type) -> str:
    """Return a class's stored name, or "" if it has none. A subclass has none, for it would come back as another."""
    name = _BY_CLASS_NAME.get(kind.__name__)
    return name if name and class_named(name) is kind else ""


def arguments_of(value: object) -> dict[str, Any]:
    """Return what an object's constructor was given, which it keeps under the same names."""
    return {name: getattr(value, name) for name in inspect.signature(type(value)).parameters}


def chosen_arguments(value: object) -> dict[str, Any]:
    """As `arguments_of`, without scikit-learn's defaults, whose names and values change from release to release."""
    if not _is_library(type(value)):
        return arguments_of(value)
    parameters = inspect.signature(type(value)).parameters
    return {name: one for name, one in arguments_of(value).items() if repr(one) != repr(parameters[name].default)}


def accepted(kind: type, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the stored arguments that a constructor still takes. scikit-learn's stand-in for none is left out too."""
    names = inspect.signature(kind).parameters
    return {
        name: value
        for name, value in arguments.items()
        if name in names and not (_is_library(kind) and isinstance(value, str) and value == "deprecated")
    }


def _is_library(kind: type) -> bool:
    return kind.__module__.startswith("sklearn.")
