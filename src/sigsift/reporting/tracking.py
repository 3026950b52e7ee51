"""Mirror a finished run in Weights & Biases. The run's own files stay the record."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sigsift.errors import UserError
from sigsift.files import digest
from sigsift.reporting.configurations import SOURCES, Configuration
from sigsift.result import Member, Result, Score, snr_key

if TYPE_CHECKING:
    from wandb import Run

Mode = Literal["offline", "online", "disabled"]

CURVES: tuple[Literal["train_loss", "val_loss", "val_accuracy"], ...] = (
    "train_loss",
    "val_loss",
    "val_accuracy",
)
IMAGES = ("accuracy", "confusion", "snr_matrix", "snr_offsets", "chosen_sets", "estimator_error")
CONFUSION_CHART = "wandb/confusion_matrix/v1"
CONFUSION_FIELDS = {name: name for name in ("Actual", "Predicted", "nPredictions")}
LOGIN = "Run `wandb login` or set WANDB_API_KEY."


@dataclass(frozen=True)
class WandbLog:
    mode: Mode = "offline"
    project: str = "sigsift"
    entity: str | None = None

    def __post_init__(self) -> None:
        if self.mode not in ("offline", "online", "disabled"):
            raise UserError(f"logger.mode is {self.mode!r}. Use offline, online or disabled.")

    def log_run(self, result: Result, folder: Path, config: dict[str, Any], group: str | None = None) -> None:
        """Log one W&B run under `folder`/wandb, with the figures in `folder`, unless that was done."""
        receipt = folder / "wandb" / f".logged-{digest([result, self.mode, self.entity, self.project])}"
        if receipt.exists():
            return

        about = {
            "configuration": result["name"],
            "snr_source": result["snr_source"],
            "data": result["dataset"],
        }
        identity = {
            "name": result["name"],
            "group": group,
            "job_type": "train" if "fits" in result else "evaluate",
        }
        if self._log(lambda run: _mirror(run, result, folder), folder, config=config | about, **identity):
            receipt.touch()

    def log_bundle(self, path: Path, name: str) -> None:
        """Log an exported bundle, a folder or a file, as a model artifact. W&B's files go beside it."""

        def upload(run: "Run") -> None:
            import wandb

            allowed = re.sub(r"[^A-Za-z0-9_.-]+", "-", name)[:128]
            artifact = wandb.Artifact(allowed, type="model")
            root, files = (path, sorted(path.rglob("*"))) if path.is_dir() else (path.parent, [path])
            for file in files:  # add_dir prints, even in a silent run
                if not file.is_dir():
                    artifact.add_file(str(file), file.relative_to(root).as_posix())
            run.log_artifact(artifact)

        self._log(upload, path.parent, name=name, job_type="export")

    def _log(self, write: Callable[["Run"], None], folder: Path, **identity: Any) -> bool:
        """Whether the run was logged."""
        # WANDB_MODE is how a user forbids uploads on a whole machine, so it may restrain but never enable.
        modes = {self.mode, os.environ.get("WANDB_MODE")}
        if "disabled" in modes:
            return False
        try:
            with _files_under(folder / "wandb"):
                run = self._start(folder, "offline" not in modes, identity)
                exit_code = 1
                try:
                    write(run)
                    exit_code = 0
                finally:
                    run.finish(exit_code)
        except Exception as error:  # the results are already safe on disk
            _warn(f"W&B logging failed, and the results are not affected: {error or type(error).__name__}")
            return False
        return True

    def _start(self, folder: Path, online: bool, identity: dict[str, Any]) -> "Run":
        import wandb

        if online and not logged_in():
            _warn(f"not logged in to W&B, so this run is kept offline in {folder / 'wandb'}. {LOGIN}")
            online = False
        settings = wandb.Settings(
            mode="online" if online else "offline",
            reinit="create_new",  # leaves alone a run that the caller has open
            silent=True,
            console="off",
            symlink=False,
            init_timeout=30,
            finish_timeout=300,
            finish_timeout_raises=True,
            # Training is over, so the machine's load says nothing, and listing packages is slow.
            x_disable_stats=True,
            x_disable_meta=True,
            x_save_requirements=False,
            disable_git=True,
            save_code=False,
        )
        entity = None if self.entity is None else str(self.entity)
        return wandb.init(entity, str(self.project), dir=folder, settings=settings, **identity)


def logged_in() -> bool:
    """Whether W&B has credentials. It neither prompts nor asks the server."""
    import wandb

    with redirect_stderr(io.StringIO()):  # it announces where it found them
        return wandb.login(prompt=False, verify=False)


def _warn(message: str) -> None:
    print("warning:", *message.split(), file=sys.stderr)


@contextmanager
def _files_under(folder: Path) -> Iterator[None]:
    """W&B stages tables in the home folder unless the environment names another, and reports its errors."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    folder.mkdir(parents=True, exist_ok=True)  # or W&B would move to a temporary folder
    unset = [name for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR") if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(folder.resolve() / "store")))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]


def _mirror(run: "Run", result: Result, folder: Path) -> None:
    import wandb

    for metric in CURVES:
        run.define_metric(f"{metric}/*", step_metric="epoch", summary="none")
    for family in ("accuracy_by_snr", "comparison_by_snr", "estimator_error_db"):
        run.define_metric(f"{family}/*", step_metric="snr_db", summary="none")
    for row in (*_epoch_rows(result), *_snr_rows(result)):
        run.log(row)
    media: dict[str, Any] = {
        key: wandb.Table(columns=list(columns), data=rows) for key, columns, rows in _tables(result) if rows
    }
    if "confusion" in media:
        media["confusion"] = wandb.plot_table(CONFUSION_CHART, media["confusion"], CONFUSION_FIELDS)
    files = {name: folder / f"{name}.png" for name in IMAGES}
    run.log(
        media | {f"figures/{name}": wandb.Image(str(path)) for name, path in files.items() if path.exists()}
    )
    run.summary.update(_summary(result))


def _epoch_rows(result: Result) -> Iterator[dict[str, float]]:
    members = list(result.get("members", {}).values())
    names = [f"{number} at {_snr_words(member)}" for number, member in enumerate(members, 1)]
    for epochs in zip_longest(*(member["curve"] for member in members)):
        running = [(name, epoch) for name, epoch in zip(names, epochs, strict=True) if epoch]
        values = {f"{metric}/{name}": epoch[metric] for name, epoch in running for metric in CURVES}
        yield {"epoch": running[0][1]["epoch"], **values}


def _snr_words(member: Member) -> str:
    snrs = member["snrs"]
    return f"{len(snrs)} SNRs" if len(snrs) > 5 else f"{' '.join(map(snr_key, snrs))} dB"


def _comparisons(result: Result) -> dict[str, Score]:
    named = result["comparisons"].items()
    return {f"{name} ({SOURCES[score['snr_source']]})": score for name, score in named}


def _snr_rows(result: Result) -> Iterator[dict[str, float]]:
    # The SNR source is part of each key, so W&B cannot average or rank across sources unseen.
    series = {f"accuracy_by_snr/{SOURCES[result['snr_source']]}": result["accuracy_by_snr"]}
    for label, score in _comparisons(result).items():
        series[f"comparison_by_snr/{label}"] = score["accuracy_by_snr"]
    series["estimator_error_db/mean absolute"] = result.get("estimator_error_db", {})
    for snr in sorted({snr for values in series.values() for snr in values}, key=float):
        yield {"snr_db": float(snr)} | {key: values[snr] for key, values in series.items() if snr in values}


def _tables(result: Result) -> Iterator[tuple[str, tuple[str, ...], list[list[Any]]]]:
    classes = result["dataset"]["classes"]
    counts = Configuration.of(result).counts()
    pairs = [[classes[true], classes[said], int(count)] for (true, said), count in np.ndenumerate(counts)]
    yield "confusion", tuple(CONFUSION_FIELDS), pairs
    matrix = [
        [float(trained), float(tested), accuracy]
        for trained, row in result.get("snr_matrix", {}).items()
        for tested, accuracy in row.items()
    ]
    yield "snr_matrix", ("training_snr_db", "test_snr_db", "accuracy"), matrix
    candidates = [
        [
            each["round"],
            each["target"],
            " ".join(map(snr_key, each["snrs"])),
            each["accuracy"],
            each["chosen"],
        ]
        for each in result.get("candidates", [])
    ]
    yield "candidates", ("round", "target_snr_db", "training_snrs_db", "accuracy", "chosen"), candidates


def _summary(result: Result) -> dict[str, Any]:
    return {
        "accuracy": result["accuracy"],
        "snr_source": result["snr_source"],
        "data_origin": result["dataset"]["origin"],
        **{f"comparisons/{label}": score["accuracy"] for label, score in _comparisons(result).items()},
        **{f"fits/{name}": value for name, value in result.get("fits", {}).items()},
        **{f"seconds/{name}": value for name, value in result.get("seconds", {}).items()},
    }
