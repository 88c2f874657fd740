"""One edition's tables of ICD-10-PCS. A code's last four characters are valid only if they share a row."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple, TypedDict

Row = list[dict[str, str]]  # For each of the last four axes: character → the value's title.
TABLE = 3  # The characters that name a table.
PART, APPROACH, DEVICE, QUALIFIER = range(4)  # Indices into a row.


class Table(TypedDict):
    """`titles` are those of its section, body system and operation, and `axes` what it calls the other four."""

    titles: list[str]
    axes: list[str]
    rows: list[Row]


class Values(NamedTuple):
    """The titles of a code's last four characters."""

    part: str
    approach: str
    device: str
    qualifier: str


def codes_of(name: str, rows: list[Row]) -> Iterator[str]:
    return (name + "".join(characters) for row in rows for characters in product(*row))


def values_of(tables: Mapping[str, Table], label: str) -> Values | None:
    """Give None for a label that is no whole, valid code."""
    table, characters = tables.get(label[:TABLE]), label[TABLE:]
    for row in table["rows"] if table and len(characters) == len(Values._fields) else ():
        if all(map(dict.__contains__, row, characters)):
            return Values(*map(dict.__getitem__, row, characters))
    return None


def composed_title(table: Table, values: Values) -> str:
    """Describe a code that has no official description at hand."""
    said = [value for value in values if not is_blank(value)] or table["titles"][1:2]
    return f"{table['titles'][-1]} of {', '.join(said)}"


def is_blank(title: str) -> bool:
    """Tell "No Device" and its like from the values that say something."""
    return title == "None" or title.startswith("No ")
