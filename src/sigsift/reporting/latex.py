"""A table as LaTeX that fits a page and that plain pdflatex compiles, whatever its text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from sigsift.files import atomic
from sigsift.reporting.formats import Table, show
from sigsift.reporting.wrapping import wrapped

LINES_A_PAGE = 34
CELL_WIDTH = 36  # characters; a longer line would shrink the whole table
GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"

COMMANDS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or a row would begin with an option of \\
    | {letter: f"$\\{unicodedata.name(letter).split()[-1].lower()}$" for letter in GREEK if letter.islower()}
    | {letter: f"$\\{unicodedata.name(letter).split()[-1].title()}$" for letter in GREEK if letter.isupper()}
    | {
        "λ": r"$\lambda$",  # Unicode spells it "lamda"
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "≈": r"$\approx$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
    }
)
# pdflatex's default fonts have the Latin letters, less these few, and common punctuation.
UNKNOWN = re.compile("[^ -\u017f–—‘’“”…]|[«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ]")


def escaped(text: str) -> str:
    """A character that would stop pdflatex shows as its code point there, and as itself in LuaLaTeX."""
    text = unicodedata.normalize("NFC", show(text)).translate(COMMANDS)
    text = re.sub("-(?=-)", "-{}", text)  # two hyphens would become a dash
    return UNKNOWN.sub(
        lambda found: rf"\ifdefined\Umathcode{{{found[0]}}}\else{{U+{ord(found[0]):04X}}}\fi{{}}", text
    )


def write_latex(table: Table, path: Path) -> None:
    """A float cannot break across pages, so a long table becomes several."""
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for number, rows in enumerate(_pages(table.shown())):
        caption = f"{table.title} (continued)" if number else f"{table.title}. {table.note}"
        lines += _float(table, caption, rows)
    with atomic(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _pages(rows: Sequence[Sequence[str]]) -> Iterable[list[Sequence[str]]]:
    heights = (max(wrapped(cell, CELL_WIDTH).count("\n") + 1 for cell in row) for row in rows)
    pages: dict[int, list[Sequence[str]]] = {}
    for row, bottom in zip(rows, accumulate(heights), strict=True):
        pages.setdefault((bottom - 1) // LINES_A_PAGE, []).append(row)
    return pages.values()


def _float(table: Table, caption: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    sides = ["l" if text else "r" for text in table.holds(str)]
    yield from (r"\begin{table}", r"\centering", rf"\caption{{{escaped(caption)}}}", r"\smallskip")
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule")
    heads = zip(table.columns, sides, strict=True)
    yield " & ".join(_stacked(head, 14 if len(head) < 25 else 22, side, "b") for head, side in heads) + r" \\"
    yield r"\midrule"
    yield from (" & ".join(_stacked(cell, CELL_WIDTH, "l", "t") for cell in row) + r" \\" for row in rows)
    yield from (r"\bottomrule", r"\end{tabular}}", r"\end{table}")


def _stacked(text: str, width: int, side: str, anchor: str) -> str:
    if len(text) <= width:
        return escaped(text)
    lines = r" \\ ".join(map(escaped, wrapped(show(text), width).splitlines()))
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}"
