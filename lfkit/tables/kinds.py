"""What a column holds, found from its values."""

from enum import StrEnum


class Kind(StrEnum):
    TEXT = "text"
    NAME = "name"
    CODE = "code"
    NUMBER = "number"
    DATE = "date"
    LIST = "list"
    PLACE = "place"

    @property
    def equal_from(self) -> float:
        """The similarity from which two values count as the same."""
        return _GAPS[self][1]

    @property
    def unequal_below(self) -> float:
        """The similarity below which two values clearly differ."""
        return _GAPS[self][0]


_GAPS = {
    Kind.TEXT: (0.3, 0.9),
    Kind.NAME: (0.6, 0.95),
    Kind.CODE: (0.7, 0.99),
    Kind.NUMBER: (0.7, 0.99),
    Kind.DATE: (0.7, 0.99),
    Kind.LIST: (0.2, 0.8),
    Kind.PLACE: (0.4, 0.8),
}
