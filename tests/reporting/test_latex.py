import shutil
import subprocess

import pytest
from matplotlib.figure import Figure

from sigsift.reporting.formats import Table
from sigsift.reporting.latex import GREEK, escaped, write_latex
from sigsift.reporting.report import write_report

AWKWARD = r"""[x] * _ % & # $ \ { } ~ ^ " ` <|> é ñ ő ą −3 × ±2 π/4 λ 日本語 Привет 📡 \input{missing}"""

needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")


def compile_tables(folder):
    """The log of one document that holds every table in the folder."""
    body = "".join(f"\\input{{{path.name}}}\\clearpage\n" for path in sorted(folder.glob("*.tex")))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (folder / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_latex_text_is_no_command(tmp_path):
    write_latex(Table("50%", ["a_b"], [["[x] \\input{y} & $#^~\n\nz"]], "}"), tmp_path / "table.tex")
    lines = (tmp_path / "table.tex").read_text().splitlines()
    assert r"\caption{50\%. \}}" in lines
    assert r"a\_b \\" in lines
    assert r"{[}x{]} \textbackslash{}input\{y\} \& \$\#\textasciicircum{}\textasciitilde{}  z \\" in lines


def test_accents_stay_letters_however_they_were_typed():
    assert escaped("e\u0301 π/4 ≈ --x") == r"é $\pi$/4 $\approx$ -{}-x"


@needs_pdflatex
def test_every_table_of_a_report_compiles(tmp_path, make_result, save_runs, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda _, path: path.write_bytes(b""))
    wide = make_result("single_snr", classes=[AWKWARD, "wifi_2422", "zigbee_2425"], transform="iq")
    narrow = make_result(classes=[AWKWARD, "wifi_2422"]) | {"name": AWKWARD, "hardware": AWKWARD}
    tables = write_report(save_runs(tmp_path, wide, narrow)).parent / "tables"
    assert len(list(tables.glob("*.tex"))) == 7
    compile_tables(tables)


@needs_pdflatex
def test_a_long_table_of_any_characters_compiles_and_fits_its_pages(tmp_path):
    characters = "".join(map(chr, [*range(0x200), *range(0x2010, 0x2030)])) + GREEK
    rows = [[characters[start : start + 6], start] for start in range(0, len(characters), 6)]
    rows += [["a label that takes three lines " * 3, 0]] * 30
    write_latex(Table("Characters", ["Text", "From"], rows, AWKWARD), tmp_path / "table.tex")
    assert "Float too large" not in compile_tables(tmp_path)
    assert (tmp_path / "table.tex").read_text(encoding="utf-8").count(" & ") >= len(rows)
