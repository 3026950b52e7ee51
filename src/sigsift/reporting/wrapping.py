"""Fit labels, which are mostly overrides as the user typed them, into the room that they have."""

import re
import textwrap


def wrapped(text: str, width: int, max_lines: int | None = None) -> str:
    """Break between words. A word too long for a line breaks after a comma or "=", not inside a number."""
    pieces = re.findall(rf"\S{{1,{width}}}(?!\S)|\S{{1,{width - 1}}}[,=]|\S{{{width}}}", text)
    # A short bracket, such as "(SNR not used)", stays on one line.
    glued = re.sub(r"\([\w ]{,14}\)", lambda found: found[0].replace(" ", "\xa0"), " ".join(pieces))
    lines = textwrap.fill(glued, width, break_on_hyphens=False, max_lines=max_lines, placeholder=" …")
    return lines.replace("\xa0", " ")


def shortened(name: str, width: int = 28) -> str:
    """Drop the middle, because names tend to differ at their ends."""
    return name if len(name) <= width else f"{name[: (width - 1) // 2]}…{name[-(width // 2) :]}"
