"""The only classes that a saved model may hold: each one's stored name, and where it lives today.

A stored name never changes, nor do the stored names of a class's attributes, or of a rule's arguments. A class that
moves or is renamed gets a new path here. One that changes its attributes reads the old ones in ``__setstate__``.
"""

import pkgutil

ESTIMATORS = {
    "RuleLearner": "lfkit.engine.learner:RuleLearner",
    "Combiner": "lfkit.engine.combining:Combiner",
    "EntityExtractor": "lfkit.extraction.entities:EntityExtractor",
    "RelationExtractor": "lfkit.extraction.relations:RelationExtractor",
    "SchemaMatcher": "lfkit.schema.matcher:SchemaMatcher",
    "Repairer": "lfkit.repair.repairer:Repairer",
    "Matcher": "lfkit.matching.matcher:Matcher",
    "Discoverer": "lfkit.longtail.discoverer:Discoverer",
}
CLASSES = ESTIMATORS | {
    # The engine
    "Chain": "lfkit.engine.chain:Chain",
    "FrameTask": "lfkit.engine.frames:FrameTask",
    "MatrixColumn": "lfkit.engine.frames:_MatrixColumn",
    "MatrixItems": "lfkit.engine.frames:_MatrixItems",
    "Model": "lfkit.engine.model:Model",
    "Recipe": "lfkit.engine.state:Recipe",
    "State": "lfkit.engine.state:State",
    "Heeded": "lfkit.engine.task:Heeded",
    "Asked": "lfkit.crowd.asked:Asked",
    "Entry": "lfkit.crowd.log:Entry",
    "Answer": "lfkit.crowd.questions:Answer",
    "Items": "lfkit.rules.items:Items",
    "KeywordPairRule": "lfkit.rules.keywords:KeywordPairRule",
    "Threshold": "lfkit.rules.threshold:Threshold",
    "ThresholdRule": "lfkit.rules.threshold:ThresholdRule",
    "Votes": "lfkit.rules.votes:Votes",
    "Kind": "lfkit.tables.kinds:Kind",
    "Table": "lfkit.tables.table:Table",
    # Learning
    "MLP": "lfkit.learning.aggregators:MLP",
    "MostConfidentRule": "lfkit.learning.aggregators:MostConfidentRule",
    "WeightedMajority": "lfkit.learning.aggregators:WeightedMajority",
    "Correction": "lfkit.learning.correction:Correction",
    "EndModel": "lfkit.learning.end_model:EndModel",
    "Ensemble": "lfkit.learning.ensemble:Ensemble",
    "BootstrappedForest": "lfkit.learning.forest:BootstrappedForest",
    "GAN": "lfkit.learning.gan:GAN",
    "Relations": "lfkit.learning.label_model.dependence:Relations",
    "Scores": "lfkit.learning.label_model.mixture:Scores",
    "LabelModel": "lfkit.learning.label_model.model:LabelModel",
    "Sources": "lfkit.learning.label_model.sources:Sources",
    "LatentClasses": "lfkit.learning.latent_classes:LatentClasses",
    "ItemAnswer": "lfkit.learning.observations:ItemAnswer",
    "Observations": "lfkit.learning.observations:Observations",
    "RuleAnswer": "lfkit.learning.observations:RuleAnswer",
    "Evidence": "lfkit.learning.stage:Evidence",
    # Extraction
    "SpanFeatures": "lfkit.extraction.entities_features:SpanFeatures",
    "WordVectors": "lfkit.extraction.entities_features:WordVectors",
    "SpanModel": "lfkit.extraction.entities_model:SpanModel",
    "CueRule": "lfkit.extraction.entities_rules:CueRule",
    "EntityTask": "lfkit.extraction.entities_task:EntityTask",
    "SpanColumns": "lfkit.extraction.entities_task:_SpanColumns",
    "SentenceModel": "lfkit.extraction.relations_model:SentenceModel",
    "PhraseRule": "lfkit.extraction.relations_rules:PhraseRule",
    "SeedRule": "lfkit.extraction.relations_rules:SeedRule",
    "RelationTask": "lfkit.extraction.relations_task:RelationTask",
    # Schemas
    "WeighedVotes": "lfkit.schema.rules:WeighedVotes",
    "WordRule": "lfkit.schema.rules:WordRule",
    "SchemaTask": "lfkit.schema.task:SchemaTask",
    # Repair
    "Cells": "lfkit.repair.cells:Cells",
    "Dependency": "lfkit.repair.dependencies:Dependency",
    "DependencyRule": "lfkit.repair.dependencies:DependencyRule",
    "Master": "lfkit.repair.linking:Master",
    "ContradictsMaster": "lfkit.repair.master:ContradictsMaster",
    "EditingRule": "lfkit.repair.master:EditingRule",
    "KnowledgeRule": "lfkit.repair.master:KnowledgeRule",
    "SherlockRule": "lfkit.repair.master:SherlockRule",
    "Shape": "lfkit.repair.probes:Shape",
    "Repaired": "lfkit.repair.repaired:Repaired",
    "RewriteRule": "lfkit.repair.rewrites:RewriteRule",
    "FixingRule": "lfkit.repair.rules:FixingRule",
    "SimilarityRule": "lfkit.repair.similarity:SimilarityRule",
    "RepairTask": "lfkit.repair.task:RepairTask",
    "Weighing": "lfkit.repair.weighing:Weighing",
    # Matching and the long tail
    "Census": "lfkit.matching.profiling.census:Census",
    "Field": "lfkit.matching.profiling.fields:Field",
    "IndexedTable": "lfkit.matching.profiling.indexed:IndexedTable",
    "Links": "lfkit.matching.resolving.links:Links",
    "Decider": "lfkit.matching.resolving.outcome:Decider",
    "Pool": "lfkit.matching.pool:Pool",
    "Outcome": "lfkit.matching.resolving.outcome:Outcome",
    "Rivalry": "lfkit.matching.resolving.partners:Rivalry",
    "PairColumns": "lfkit.matching.comparing.pair_columns:PairColumns",
    "Profile": "lfkit.matching.profiling.profile:Profile",
    "Records": "lfkit.matching.profiling.records:Records",
    "Scorer": "lfkit.matching.scoring.scorer:Scorer",
    "Screen": "lfkit.matching.scoring.screen:Screen",
    "PairTask": "lfkit.matching.task:PairTask",
    "Setting": "lfkit.matching.task:Setting",
    "UnsupervisedMatcher": "lfkit.matching.scoring.unsupervised:UnsupervisedMatcher",
    "CodeCounts": "lfkit.similarity.codes:CodeCounts",
    "Tally": "lfkit.similarity.hashing:Tally",
    "Vocabulary": "lfkit.similarity.tokens:Vocabulary",
    "Corpus": "lfkit.longtail.corpus:Corpus",
    "WebField": "lfkit.longtail.fields:WebField",
    "Known": "lfkit.longtail.known:Known",
    "WebRecords": "lfkit.longtail.records:WebRecords",
    "WebProfile": "lfkit.longtail.records:WebProfile",
    "Shards": "lfkit.longtail.shards:Shards",
    "Side": "lfkit.longtail.shards:Side",
    "MinedRules": "lfkit.longtail.rules:MinedRules",
    "OneInstance": "lfkit.longtail.steps:OneInstance",
    "Step": "lfkit.longtail.steps:Step",
    "WebTask": "lfkit.longtail.steps:WebTask",
    "WithBoldRules": "lfkit.longtail.steps:WithBoldRules",
    "WeightedAverage": "lfkit.longtail.unsupervised:WeightedAverage",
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
    "Tree": "sklearn.tree._tree:Tree",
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
