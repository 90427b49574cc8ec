from .entities import EntityExtractor as EntityExtractor
from .entities import EntityOracle as EntityOracle
from .entities import extract_entities as extract_entities
from .entities_rules import CueRule as CueRule
from .pairs import pair_entities as pair_entities
from .relations import RelationExtractor as RelationExtractor
from .relations import RelationOracle as RelationOracle
from .relations import extract_relations as extract_relations
