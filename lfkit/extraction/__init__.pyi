from .relations import RelationExtractor as RelationExtractor
from .relations import RelationOracle as RelationOracle
from .relations import extract_relations as extract_relations
