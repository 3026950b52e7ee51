"""Published accuracies, and which of our configurations each belongs beside."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from matplotlib.figure import Figure

from sigsift.reporting.by_class import TECHNOLOGIES, mean_on, technologies
from sigsift.reporting.charts import Line, curves
from sigsift.reporting.configurations import SOURCES, Configuration, Spread, footnote
from sigsift.reporting.formats import Cell, Table
from sigsift.reporting.style import headline
from sigsift.reporting.tables import WHO, who
from sigsift.result import SnrSource, snr_key

MODULATIONS, CHANNELS, LONG_FRAMES = "rml2016_10b", "schmidt_ism", "rml2018_01a"
# For each dataset, the published set that it is or stands in for.
FAMILIES = {
    **dict.fromkeys(("sim_modulation", "sim_rml2016", "rml2016_04c", "rml2016_10a", "rml22"), MODULATIONS),
    "sim_ism": CHANNELS,
}
CLASSES = {"fft": 15, "band_4mhz": 10, "band_2mhz": 7}
OTHER_4MHZ = "[[2424,2426],[2429,2431]]"
RESHAPING = ("domain", "uniform", "random", "magnitude", "polar")


@dataclass(frozen=True)
class Published:
    paper: str
    dataset: str
    recipe: str | None
    test_frames: int | None
    transform: str
    models: tuple[str, ...] = ()
    strategies: tuple[str, ...] = ("all_snr",)
    pca: float | None = None
    snr_source: SnrSource = "none"
    accuracy: float | None = None  # per cent, like the rest
    technologies: tuple[float | None, ...] = ()
    at_snr: dict[float, float] = field(default_factory=dict)  # from the text, where `curve` is from a figure
    curve: dict[float, float] = field(default_factory=dict)
    timing: tuple[float, float] | None = None  # seconds an epoch on a Tesla P100, and epochs
    options: dict[str, str] = field(default_factory=dict)  # the paper's own changes to the model


_WANG_MC = Published("Wang et al.", MODULATIONS, "wang", 600_000, "iq", ("mc_resnet", "mc_resnet3"))
_WANG_CI = Published("Wang et al.", CHANNELS, "zhang", 15 * 21 * 235, "fft", ("ci_cnn", "ci_cnn2"))
_ZHANG = Published("Zhang et al.", CHANNELS, "zhang", 15 * 21 * 235, "fft", ("ci_cnn",))
_ZHANG_4MHZ = replace(_ZHANG, transform="band_4mhz", test_frames=10 * 21 * 235)
_RERUN = Published("ChangShuoRadioRecognition", MODULATIONS, None, None, "iq")


def _wang(base: Published, strategy: str, accuracy: float | None, *curve: float) -> Published:
    snrs = (-20, -16, -14, -12, -10, -8, -6, -4, -2, 0, 4, 18)
    return replace(
        base,
        strategies=(strategy, f"fast_{strategy}") if strategy == "boosting" else (strategy,),
        snr_source="none" if strategy == "all_snr" else "label",
        accuracy=accuracy,
        curve=dict(zip(snrs, curve, strict=False)),
    )


# Wang et al.'s curves, and the mean for boosting, are read from figures to about a point.
PUBLISHED = (
    replace(
        _wang(_WANG_MC, "all_snr", 63.00, 10, 12, 15, 20, 28, 38, 53, 69, 82, 88, 91, 91), timing=(27.5, 48)
    ),
    replace(
        _wang(_WANG_MC, "single_snr", 60.46, 10, 15, 22, 29, 37, 50, 62, 74, 80, 82, 81, 79),
        timing=(1, 49.65),
    ),
    replace(
        _wang(_WANG_MC, "boosting", 65.9, 11, 16, 25, 30, 38, 51, 64, 79, 84, 88, 91, 91),
        paper="Wang et al., read from a figure",
    ),
    replace(_wang(_WANG_CI, "all_snr", 89.69, 31, 65, 77, 85, 89, 93, 94), timing=(22.02, 12)),
    replace(
        _wang(_WANG_CI, "single_snr", 90.19, 35, 68, 78, 86, 90, 94, 96),
        timing=(0.98, 34.52),
        at_snr={0: 99.72},
    ),
    replace(_wang(_WANG_CI, "single_snr", None), transform="iq", at_snr={0: 94.78}),
    _wang(_WANG_CI, "boosting", None, 37, 69, 80, 87, 91, 94, 97),
    replace(_ZHANG, accuracy=89.62, technologies=(94.02, 74.67, 89.18), timing=(16.37, 6.6)),
    replace(_ZHANG_4MHZ, accuracy=86.14, technologies=(91.96, 73.23, 89.67), timing=(4.12, 15.8)),
    replace(_ZHANG, transform=OTHER_4MHZ, test_frames=11 * 21 * 235, technologies=(None, 63.63)),
    replace(
        _ZHANG,
        transform="band_2mhz",
        test_frames=7 * 21 * 235,
        technologies=(91.49, 52.55, 92.86),
        timing=(1.45, 28.1),
        options={"model.dense": "256"},
    ),
    replace(_ZHANG, strategies=("best_snr", "snr_subset -10"), accuracy=80.22, timing=(0.984, 8.5)),
    replace(_ZHANG_4MHZ, strategies=("best_snr", "snr_subset -2"), accuracy=77, timing=(0.61, 9.7)),
    *(
        replace(_ZHANG, models=(model,), accuracy=accuracy)
        for model, accuracy in {
            "ci_schmidt": 89.41,
            "ci_lstm": 89.65,
            "ci_resnet": 89.38,
            "ci_cldnn": 89.5,
        }.items()
    ),
    *(
        replace(band, pca=pca, accuracy=accuracy, timing=(seconds, epochs))
        for band, pca, seconds, epochs, accuracy in (
            (_ZHANG, 2, 7.79, 8.6, 87.26),
            (_ZHANG, 4, 3.86, 8.5, 85.76),
            (_ZHANG, 8, 2.16, 7.4, 84.87),
            (_ZHANG, 16, 1.78, 7.3, 84.11),
            (_ZHANG_4MHZ, 2, 2.72, 12.1, 83.58),
            (_ZHANG_4MHZ, 4, 1.64, 8.6, 83.1),
            (_ZHANG_4MHZ, 8, 1.33, 8.2, 82.2),
        )
    ),
    *(
        replace(_RERUN, models=(model,), dataset=dataset, accuracy=accuracy)
        for model, accuracies in {
            "lstm2": (63.53, 63.94, 62.30),
            "mcldnn": (61.75, 64.65, 61.56),
            "pet_cgdnn": (60.26, 63.80, 61.24),
        }.items()
        for dataset, accuracy in zip(("rml2016_10a", MODULATIONS, LONG_FRAMES), accuracies, strict=True)
    ),
)


def matches(pool: Configuration) -> list[Published]:
    """The entries for this model, strategy and input: on the same dataset, or else on its family's."""
    alike = [
        entry
        for entry in PUBLISHED
        if pool.choices.get("model") in entry.models
        and _strategy(pool) in entry.strategies
        and _input(pool) == (entry.transform, entry.pca)
    ]
    same = [entry for entry in alike if entry.dataset == pool.choices.get("dataset")]
    return same or [entry for entry in alike if entry.dataset == _family(pool)]


def _family(pool: Configuration) -> str | None:
    dataset = pool.choices.get("dataset", "")
    family = FAMILIES.get(dataset, dataset)
    return LONG_FRAMES if family == MODULATIONS and pool.first["dataset"]["frame_length"] == 1024 else family


def _strategy(pool: Configuration) -> str | None:
    strategy = pool.choices.get("strategy")
    snrs = [snr_key(snr) for member in pool.first.get("members", {}).values() for snr in member["snrs"]]
    return " ".join([strategy, *snrs]) if strategy == "snr_subset" else strategy


def _input(pool: Configuration) -> tuple[str, float | None] | None:
    """The transform and its PCA factor, or None if no paper can have used the same."""
    options = pool.options
    factor = options.get("transform.pca", "")
    pca = float(factor) if factor.replace(".", "", 1).isdecimal() else None
    transform = options.get("transform.bands_mhz") or pool.choices.get("transform", "auto")
    if transform == "auto" or (transform == "pca" and pca):
        transform = "fft" if _family(pool) == CHANNELS else "iq"
    reshaped = any(f"transform.{option}" in options for option in RESHAPING)
    return (
        None
        if reshaped or len(pool.classes) != CLASSES.get(transform, len(pool.classes))
        else (transform, pca)
    )


def differences(pool: Configuration, entry: Published) -> list[str]:
    """What is known to differ between our run and the paper's."""
    data = pool.first["dataset"]
    found = []
    if data["origin"] != "published" or pool.choices.get("dataset") != entry.dataset:
        found.append(f"data (published on {entry.dataset})")
    elif entry.test_frames is None:
        found.append("perhaps the split")
    elif data["test_frames"] != entry.test_frames:
        found.append(f"data ({data['test_frames']:,} test frames, not {entry.test_frames:,})")
    if pool.first["snr_source"] != entry.snr_source:
        found.append(f"SNR source (published with {SOURCES[entry.snr_source]})")
    if pool.choices["strategy"] == "fast_boosting":
        found.append("search")
    if entry.recipe and pool.choices.get("recipe") != entry.recipe:
        found.append("recipe")
    elif entry.options != {
        key: value for key, value in pool.options.items() if key.startswith(("recipe.", "model."))
    }:
        found.append("recipe or model options")
    if (size := pool.choices.get("size", "full")) != "full":
        found.append(f"size ({size})")
    return found


def _measures(pool: Configuration, entry: Published) -> Iterator[list[Cell]]:
    if entry.accuracy is not None:
        yield ["all", pool.accuracy(), float(entry.accuracy)]
    for snr_db, at_snr in entry.at_snr.items():
        yield [f"all, at {snr_key(snr_db)} dB", pool.curve().get(snr_db), at_snr]
    for name, accuracy in zip(TECHNOLOGIES, entry.technologies, strict=False):
        if accuracy is not None:
            yield [name, mean_on(pool, technologies(pool).get(name, [])), accuracy]


def beside_ours(group: Sequence[Configuration]) -> Table | None:
    rows = [
        [*who(pool), *measure, entry.paper, "; ".join(differences(pool, entry))]
        for pool in group
        for entry in matches(pool)
        for measure in _measures(pool, entry)
    ]
    columns = [*WHO, "Classes", "Ours (%)", "Published (%)", "Published by", "What differs"]
    note = f"Where the data differs, ours is no reproduction of the published value. {footnote(group)}"
    return Table("Beside the published values", columns, rows, note) if rows else None


def curves_beside_ours(group: Sequence[Configuration]) -> Figure | None:
    """Each published curve, with the first of our configurations that it belongs beside."""
    ours = {
        entry.strategies: (pool, entry) for pool in reversed(group) for entry in matches(pool) if entry.curve
    }
    lines = []
    for index, (pool, entry) in enumerate(reversed(ours.values())):
        theirs = {snr: Spread.of([accuracy]) for snr, accuracy in entry.curve.items()}
        label = f"published: {entry.strategies[0]} ({SOURCES[entry.snr_source]})"
        lines.append(Line(f"ours: {pool.label} ({pool.source})", pool.curve(), look=index))
        lines.append(Line(label, theirs, dashed=True, look=index))
    if not lines:
        return None
    figure = curves(lines)
    note = "Published: read from Wang et al.'s figures to about a point, against their set's SNR labels."
    if differing := dict.fromkeys(what for pair in ours.values() for what in differences(*pair)):
        note += f" What differs: {'; '.join(differing)}."
    headline(figure, "Beside the published curves", f"{note} {footnote([pool for pool, _ in ours.values()])}")
    return figure
