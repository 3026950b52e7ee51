"""The report: one HTML page, with its figures as PNG and PDF and its tables as CSV and LaTeX."""

import base64
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from sigsift.errors import UserError
from sigsift.files import digest
from sigsift.reporting import across, by_class, published, timing
from sigsift.reporting.configurations import Configuration, configurations, grouped, provenance
from sigsift.reporting.figures import run_figures
from sigsift.reporting.formats import Table, write_csv
from sigsift.reporting.latex import write_latex
from sigsift.reporting.saved import read_results
from sigsift.reporting.style import COLOURS, save
from sigsift.reporting.sweep import accuracy_curves, in_order
from sigsift.reporting.tables import summary
from sigsift.result import Result

SIGNATURE = b'<meta name="generator" content="sigsift">'
FILES = (
    "figures/[0-9][0-9]*_*.png",
    "figures/[0-9][0-9]*_*.pdf",
    "tables/[0-9][0-9]*_*.csv",
    "tables/[0-9][0-9]*_*.tex",
)

Items = Iterable[tuple[str, Figure | Table | None]]


@dataclass(frozen=True)
class Exhibit:
    """A figure or table that has been written to files with this stem."""

    stem: str
    table: Table | None = None
    png: str = ""  # base64
    description: str = ""
    inches: float = 0


@dataclass(frozen=True)
class Section:
    """The runs of one experiment on one dataset."""

    title: str
    provenance: str
    runs: int
    exhibits: list[Exhibit]
    details: list[tuple[str, list[Exhibit]]]  # each under its heading
    folded: bool  # with a configuration or two, their own figures are the experiment's result


def write_report(runs: Path, out: Path | None = None) -> Path:
    """Report on every result under `runs`, replacing an outdated report in `out`. Returns the page."""
    results = read_results(runs)
    out = out or runs / "report"
    page = out / "index.html"
    earlier = page.read_bytes() if page.is_file() else b""
    if (taken := _files(out)) and SIGNATURE not in earlier:
        raise UserError(f"{taken[0]} is not part of a sigsift report, and would be lost. Set another out=.")
    if earlier and _stamp(results, out).encode() in earlier:
        return page
    groups = sorted(grouped(results, _heading).items(), key=lambda item: item[0])
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=out) as name:
            draft = Path(name)
            sections = [_section(f"{number:02}", *group, draft) for number, group in enumerate(groups, 1)]
            (draft / "index.html").write_text(_page(sections, _stamp(results, draft)), encoding="utf-8")
            _publish(draft, out)
    except OSError as error:
        raise UserError(
            f"The report cannot be written to {out}: {error.strerror}. Set another out=."
        ) from error
    return page


def _files(folder: Path) -> list[Path]:
    return [path for pattern in ("index.html", *FILES) for path in folder.glob(pattern)]


def _stamp(results: Sequence[Result], folder: Path) -> str:
    """A digest of all that decides a report, and of its files. Drawing is too slow to repeat for nothing."""
    code = [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.[ph]*"))]
    # Asking for the backend would load one.
    settings = [str(matplotlib.rcParams[name]) for name in matplotlib.rcParams if name != "backend"]
    files = {path.name: path.stat().st_size for pattern in FILES for path in folder.glob(pattern)}
    return digest([results, code, matplotlib.__version__, settings, files])


def _publish(draft: Path, out: Path) -> None:
    for stale in _files(out)[1:]:  # the page comes first, and stays until it is replaced
        stale.unlink()
    for path in _files(draft):
        target = out / path.relative_to(draft)
        target.parent.mkdir(exist_ok=True)
        path.replace(target)


def _heading(result: Result) -> str:
    choices, dataset = result.get("choices", {}), result["dataset"]["name"]
    size = f", {choices['size']}" if "size" in choices else ""
    return f"{choices['experiment']} on {dataset}{size}" if "experiment" in choices else dataset


def _section(number: str, title: str, results: Sequence[Result], folder: Path) -> Section:
    group = in_order(configurations(results))

    def exhibits(prefix: str, items: Items) -> list[Exhibit]:
        stem = f"{number}_{re.sub(r'[^a-z0-9]+', '-', title.lower())[:60]}_{prefix}"
        return [_exhibit(stem + name, item, folder) for name, item in items if item]

    details = [("Accuracy by test SNR", exhibits("", _by_snr(group)))]
    details += [
        (f"{pool.label} ({pool.source})", exhibits(f"{n:02}_", _about_one(pool)))
        for n, pool in enumerate(group, 1)
    ]
    runs = sum(len(pool.runs) for pool in group)
    return Section(title, provenance(group), runs, exhibits("", _about_all(group)), details, len(group) > 2)


def _about_all(group: Sequence[Configuration]) -> Items:
    yield "summary", summary(group)
    parts = [few for family in _families(group) for _, few in _few_at_a_time(family)]
    for number, few in enumerate(parts, 1):
        suffix = f"_{number}" if parts[1:] else ""
        yield f"accuracy{suffix}", accuracy_curves(few)
        yield f"time{suffix}", across.accuracy_against_time(few)
    yield "epochs", timing.epochs_table(group)
    yield "comparisons", across.comparisons_table(group)
    yield "published", published.beside_ours(group)
    yield "published_curves", published.curves_beside_ours(group)
    yield "technology", by_class.technology_table(group)
    yield "same_classes", by_class.shared_classes_table(group)
    for suffix, few in _few_at_a_time([pool for pool in group if "snr_matrix" in pool.first]):
        yield f"training_snr{suffix}", across.one_training_snr(few)
    for number, figure in enumerate(by_class.three_colour_figures(group), 1):
        yield f"three_colour_{number}", figure
    for number, figure in enumerate(across.bagging_by_size(group), 1):
        yield f"bagging_by_size_{number}", figure


def _families(group: Sequence[Configuration]) -> Iterator[Sequence[Configuration]]:
    """Where one figure cannot hold all: those that sweep the same options, with those that set none."""
    if len(group) <= len(COLOURS):
        yield group
        return
    for alike in grouped(group, lambda pool: tuple(pool.classes)).values():
        common = set.intersection(*(set(pool.options) for pool in alike))
        families = grouped(alike, lambda pool: frozenset(pool.options))
        plain = families.pop(frozenset(common), [])
        lone = [pools[0] for pools in families.values() if not pools[1:]]
        swept = [pools for pools in families.values() if pools[1:]]
        yield from [plain + family for family in (*swept, lone) if family] or [plain]


def _by_snr(group: Sequence[Configuration]) -> Items:
    for suffix, few in _few_at_a_time(group):
        yield f"by_snr{suffix}", across.accuracy_table(few)


def _about_one(pool: Configuration) -> Items:
    yield from run_figures(pool)
    yield "technology", by_class.technology_curves(pool)


def _few_at_a_time(group: Sequence[Configuration]) -> Iterator[tuple[str, Sequence[Configuration]]]:
    """Even parts that one figure can tell apart, each with the suffix of its file."""
    parts = -(-len(group) // len(COLOURS))
    for part in range(parts):
        few = group[part * len(group) // parts : (part + 1) * len(group) // parts]
        yield f"_{part + 1}" if parts > 1 else "", few


def _exhibit(stem: str, item: Figure | Table, folder: Path) -> Exhibit:
    if isinstance(item, Table):
        write_csv(item, folder / "tables" / f"{stem}.csv")
        shown = item.without_empty_columns()
        write_latex(shown, folder / "tables" / f"{stem}.tex")
        return Exhibit(stem, shown)
    png = folder / "figures" / f"{stem}.png"
    save(item, png)
    save(item, png.with_suffix(".pdf"))
    description = f"{item.get_suptitle()}. {item.get_supxlabel()}"
    return Exhibit(
        stem,
        png=base64.b64encode(png.read_bytes()).decode(),
        description=description,
        inches=item.get_figwidth(),
    )


def _page(sections: Sequence[Section], stamp: str) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("sigsift.reporting", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html.jinja").render(sections=sections, stamp=stamp, text=str)
