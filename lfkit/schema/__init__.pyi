from .matcher import SchemaMatcher as SchemaMatcher
from .matcher import align as align
from .matcher import schema_oracle as schema_oracle
from .pairing import pair_columns as pair_columns
