"""A table of results, and how it is written to a terminal and to CSV. Text stays text in each."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import UnionType
from typing import Self

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from sigsift.files import atomic
from sigsift.reporting.configurations import Spread

Cell = str | int | float | Spread | None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str

    def holds(self, kind: type | UnionType) -> list[bool]:
        """For each column, whether any of its cells is of this type."""
        return [any(isinstance(row[index], kind) for row in self.rows) for index in range(len(self.columns))]

    def without_empty_columns(self) -> Self:
        """For reading. A CSV file keeps them, so that a script finds the same columns every time."""
        kept = [index for index, filled in enumerate(self.holds(str | int | float | Spread)) if filled]
        rows = [[row[index] for index in kept] for row in self.rows]
        return replace(self, columns=[self.columns[index] for index in kept], rows=rows)

    def shown(self) -> list[list[str]]:
        return [[show(cell) for cell in row] for row in self.rows]


def show(cell: Cell) -> str:
    match cell:
        case None:
            return ""
        case Spread(mean, deviation):
            return f"{mean:.2f}" if deviation is None else f"{mean:.2f} ± {deviation:.2f}"
        case float():
            return f"{cell:.2f}"
        case _:  # control characters would reach the terminal as commands
            return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(cell))


def print_table(table: Table) -> None:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column, text in zip(table.columns, table.holds(str), strict=True):
        grid.add_column(Text(show(column)), justify="left" if text else "right", overflow="fold")
    for row in table.shown():
        grid.add_row(*map(Text, row))
    console = Console()
    console.print(Text(show(table.title), style="bold"), grid, Text(show(table.note)))


def write_csv(table: Table, path: Path) -> None:
    """Numbers in full. A column of spreads becomes two: the mean and the standard deviation."""
    spreads = table.holds(Spread)
    heads: list[Sequence[Cell]] = [
        [column, f"{column} sd"] if spread else [column]
        for column, spread in zip(table.columns, spreads, strict=True)
    ]
    rows = [[_fields(cell, spread) for cell, spread in zip(row, spreads, strict=True)] for row in table.rows]
    with atomic(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [_inert(field) for cell in row for field in cell] for row in [heads, *rows]
        )


def _fields(cell: Cell, spread: bool) -> Sequence[Cell]:
    if isinstance(cell, Spread):
        return [cell.mean, cell.deviation]
    return [cell, None] if spread else [cell]


def _inert(field: Cell) -> Cell:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(field, str):
        text = show(field)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return round(field, 6) if isinstance(field, float) else field
