from . import crowd as crowd
from . import datasets as datasets
from .errors import InputError as InputError
from .rules.labels import ABSTAIN as ABSTAIN
from .rules.labels import MATCH as MATCH
from .rules.labels import NON_MATCH as NON_MATCH
from .rules.rule import labeling_function as labeling_function
from .rules.rule import rule as rule
