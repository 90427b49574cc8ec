"""Tables in databases, through SQLAlchemy."""

import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

import polars as pl
import sqlalchemy as sql

from lfkit.errors import InputError, needing_extra
from lfkit.tables.addresses import shown
from lfkit.tables.frames import as_text, column_of, distinct_names

_PARTS = re.compile(r"(?s)(\w[\w+]*://(?:[^/]*@)?[^#]*)#\s*(\S.*)")
_QUERY = re.compile(r"(?i)(select|with)\s")
_TABLE_READ = re.compile(r'(?i)\b(?:from|join)\s+((?:"[^"]+"|[\w.])+)')
_IN_FILES = ("sqlite", "duckdb")
_DRIVERS_IN_EXTRA = {"duckdb": "duckdb_engine", "postgresql+psycopg": "psycopg"}
_ROWS_AT_ONCE = 20_000
_VIEW = "lfkit_rows_to_insert"


@dataclass(frozen=True)
class Place:
    """A table, maybe after its schema and a dot, or a query, in a database. ``name`` is fit to print."""

    url: sql.URL
    target: str
    name: str

    @classmethod
    def of(cls, address: str) -> Self:
        name, parts = shown(address), _PARTS.fullmatch(address)
        if parts is None:
            raise InputError(f"Name a table after the database, as in {name + '#people'!r}.")
        try:
            url = sql.make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", parts[1]))
        except (ValueError, sql.exc.ArgumentError):
            url = None
        # Part of such a password would be taken for the host, and printed in the driver's error.
        if url is None or "@" in (url.host or ""):
            raise InputError(f"{name!r} is not a database's URL. In a password, write @ as %40 and / as %2F.")
        if url.get_backend_name() in _IN_FILES:
            if url.database in (None, "", ":memory:"):
                raise InputError(f"{name!r} names no file. Write it as in 'sqlite:///crm.db#people'.")
            url = url.set(database=str(Path(url.database or "").expanduser().resolve()))
        return cls(url, parts[2], name)

    @property
    def file(self) -> Path | None:
        return Path(self.url.database or "") if self.url.get_backend_name() in _IN_FILES else None

    @property
    def identity(self) -> object:
        """Equal for two addresses of one table, as far as they show it."""
        return (
            self.url.host,
            self.url.port or 5432,
            self.url.database,
            re.sub(r"^(main|public)\.", "", self.target.lower()),
        )

    @property
    def is_query(self) -> bool:
        return _QUERY.match(self.target) is not None

    @property
    def tables_read(self) -> list[Self]:
        """The table itself, or those that a query names after "from" or "join"."""
        names = _TABLE_READ.findall(self.target) if self.is_query else [self.target]
        return [replace(self, target=name.replace('"', "")) for name in names]

    def table(self, *columns: "sql.Column[Any]") -> sql.Table:
        if self.is_query:
            raise InputError(f"Cannot write {self.name!r}: it is a query. Name a table.")
        schema, _, name = self.target.rpartition(".")
        return sql.Table(name, sql.MetaData(), *columns, schema=schema or None)


def read_table(address: str) -> pl.DataFrame:
    """Read a table or the result of a query. Nothing that a query changes is kept."""
    place = Place.of(address)
    if place.file is not None and not place.file.is_file():
        raise InputError(f"Cannot read {place.name!r}: there is no such file.")
    with _failing_clearly(place, "read"), _connected(place) as connection:
        if place.is_query:
            result = connection.exec_driver_sql(place.target, execution_options={"no_parameters": True})
        else:
            result = connection.execute(sql.select(sql.text("*")).select_from(place.table()))
        names, rows = distinct_names(list(result.keys())), result.all()
    return pl.DataFrame({name: _column([row[at] for row in rows]) for at, name in enumerate(names)})


def check_table(place: Place, *, replace: bool) -> None:
    """Refuse, before any work, a database that can't be reached and a table that may not be replaced."""
    place.table()
    if place.file is None or place.file.exists() or not place.file.parent.is_dir():
        with _failing_clearly(place, "write"), _connected(place) as connection:
            _check_room(connection, place, replace=replace)


@contextmanager
def transaction(place: Place) -> Iterator[sql.Connection]:
    """Yield a connection whose work is kept only if the block succeeds."""
    with _failing_clearly(place, "write"), _connected(place) as connection:
        yield connection
        connection.commit()


def write_table(connection: sql.Connection, place: Place, frame: pl.DataFrame, *, replace: bool) -> None:
    frame = frame.with_columns(as_text(column) for column in frame if isinstance(_type_of(column), sql.Text))
    # The values are bound under made-up keys, since a driver may trip over a name with a % or a bracket.
    keys = [f"c{at}" for at in range(frame.width)]
    table = place.table(*(sql.Column(one.name, _type_of(one), key=key) for one, key in zip(frame, keys, strict=True)))
    with _failing_clearly(place, "write"):
        _check_room(connection, place, replace=replace)
        table.drop(connection, checkfirst=True)
        table.create(connection)
        _insert(connection, table, frame.fill_nan(None).rename(dict(zip(frame.columns, keys, strict=True))))


def _insert(connection: sql.Connection, table: sql.Table, frame: pl.DataFrame) -> None:
    if connection.dialect.name != "duckdb":
        for part in frame.iter_slices(_ROWS_AT_ONCE):
            connection.execute(table.insert(), part.to_dicts())
        return
    # DuckDB takes rows very slowly, and a whole frame at once.
    driver: Any = connection.connection.driver_connection
    driver.register(_VIEW, frame.to_arrow())
    view = sql.table(_VIEW, *map(sql.column, frame.columns))
    connection.execute(table.insert().from_select(frame.columns, view.select()))
    driver.unregister(_VIEW)


def _check_room(connection: sql.Connection, place: Place, *, replace: bool) -> None:
    table = place.table()
    if sql.inspect(connection).has_table(table.name, table.schema) and not replace:
        raise InputError(f"The table {place.name!r} exists. Name another, or give --replace (replace=True in Python).")


@contextmanager
def _connected(place: Place) -> Iterator[sql.Connection]:
    if driver := _DRIVERS_IN_EXTRA.get(place.url.drivername):
        with needing_extra("databases", repr(place.name)):
            importlib.import_module(driver)
    try:
        engine = sql.create_engine(place.url, poolclass=sql.NullPool, hide_parameters=True)
    except (ImportError, sql.exc.NoSuchModuleError) as error:
        raise InputError(f"{place.name!r} needs a driver that lfkit has no extra for ({error}). Install it.") from None
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")  # Python's driver would commit a DROP or a CREATE at once
        yield connection


@contextmanager
def _failing_clearly(place: Place, verb: str) -> Iterator[None]:
    try:
        yield
    except sql.exc.SQLAlchemyError as error:
        reason = str(getattr(error, "orig", None) or error).partition("\n")[0]
        raise InputError(f"Cannot {verb} {place.name!r}: {reason}") from None


def _column(values: list[Any]) -> pl.Series:
    """A column keeps its type if its values have a plain one, which in SQLite they need not."""
    kinds = {type(value) for value in values} - {type(None)}
    if len(kinds) == 1 and kinds <= {int, float, bool, date, datetime}:
        with suppress(OverflowError, TypeError, pl.exceptions.PolarsError):
            return pl.Series(values)
    return column_of(values)


def _type_of(column: pl.Series) -> "sql.types.TypeEngine[Any]":
    kind = column.dtype
    if kind.is_integer() and column.cast(pl.Int64, strict=False).count() == column.count():
        return sql.BigInteger()
    if isinstance(kind, pl.Datetime):
        return sql.DateTime(timezone=kind.time_zone is not None)
    if kind.is_float():
        return sql.Double()
    return sql.Boolean() if kind == pl.Boolean else sql.Date() if kind == pl.Date else sql.Text()
