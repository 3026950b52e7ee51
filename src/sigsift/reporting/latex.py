"""A table as LaTeX that fits a page and that plain pdflatex compiles, whatever its text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from sigsift.files import atomic
from sigsift.reporting.formats import Table, show
from sigsift.reporting.wrapping import wrapped

ROWS_A_PAGE = 34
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
    rows = table.shown()
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for start in range(0, len(rows), ROWS_A_PAGE):
        caption = f"{table.title} (continued)" if start else f"{table.title}. {table.note}"
        lines += _float(table, caption, rows[start : start + ROWS_A_PAGE])
    with atomic(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _float(table: Table, caption: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    sides = ["l" if text else "r" for text in table.holds(str)]
    yield from (r"\begin{table}", r"\centering", rf"\caption{{{escaped(caption)}}}")
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule")
    yield from (" & ".join(map(_heading, table.columns, sides)) + r" \\", r"\midrule")
    yield from (" & ".join(map(escaped, row)) + r" \\" for row in rows)
    yield from (r"\bottomrule", r"\end{tabular}}", r"\end{table}")


def _heading(text: str, side: str) -> str:
    """On several lines, or a long heading would shrink the whole table."""
    lines = [escaped(line) for line in wrapped(show(text), 14 if len(text) < 25 else 22).splitlines()]
    stacked = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}" if lines[1:] else stacked
