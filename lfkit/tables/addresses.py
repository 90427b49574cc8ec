"""A database's URL with a table or a query after a #, which stands wherever a path does."""

import os
import re
from typing import TypeGuard

_ADDRESS = re.compile(r"(sqlite|duckdb|postgres(ql)?|mysql|mariadb|mssql|oracle)(\+\w+)?://")


def is_address(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and _ADDRESS.match(source) is not None


def shown(source: str | os.PathLike[str]) -> str:
    """Return a path as it is, and a URL without its user, password and options, where a password may stand too.

    Examples
    --------
    >>> shown("postgresql://ann:secret@localhost/crm?sslmode=require#people")
    'postgresql://localhost/crm#people'
    """
    path = os.fspath(source)
    return re.sub(r"(?s)(?<=://)(?!/).*@|\?[^#]*", "", path) if "://" in path else path
