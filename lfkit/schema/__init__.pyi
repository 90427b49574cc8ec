from .matcher import SchemaMatcher as SchemaMatcher
from .matcher import SchemaOracle as SchemaOracle
from .matcher import align as align
from .pairing import pair_columns as pair_columns
from .rules import WordRule as WordRule
