from .entities.estimator import EntityExtractor as EntityExtractor
from .entities.estimator import EntityOracle as EntityOracle
from .entities.estimator import extract_entities as extract_entities
from .entities.rules import CueRule as CueRule
from .relations.estimator import RelationExtractor as RelationExtractor
from .relations.estimator import RelationOracle as RelationOracle
from .relations.estimator import extract_relations as extract_relations
from .relations.pairs import pair_entities as pair_entities
