"""The layout of result.json. Accuracies run from 0 to 1, and SNRs used as keys are written by `snr_key`."""

import math
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from sigsift.errors import UserError
from sigsift.files import check_layout, read_json

RESULT_VERSION = 1

SnrSource = Literal["none", "label", "estimated"]


class Score(TypedDict):
    snr_source: SnrSource
    accuracy: float  # the mean over test SNRs
    accuracy_by_snr: dict[str, float]


class DatasetSummary(TypedDict):
    name: str
    origin: str
    snr_meaning: str
    classes: list[str]
    frame_length: int
    test_frames: int


class Epoch(TypedDict):
    epoch: int
    seconds: float  # since the fit began
    train_loss: float
    val_loss: float
    val_accuracy: float


class Member(TypedDict):
    """A fit that answers for the run, at the cost that it first took."""

    snrs: list[float]
    parameters: int
    seconds: float
    best_epoch: int
    curve: list[Epoch]


class Candidate(TypedDict):
    """One set of training SNRs, as a search scored it for one target SNR."""

    round: int
    target: float
    snrs: list[float]
    accuracy: float
    chosen: bool


class Fits(TypedDict):
    trained: int
    cached: int
    frames: int  # training frames that all of them processed


class Seconds(TypedDict):
    total: float  # wall time, search included; cached fits count as long as they first took
    search: float
    one_model: float  # the papers' way: the mean over the members, each with the fits that it starts from


class Result(Score):
    format_version: int
    identity: NotRequired[str]  # a digest of the settings, data and code
    name: str  # the configuration, without its seed: runs that share it differ only in seed
    dataset: DatasetSummary
    confusion_by_snr: dict[str, list[list[int]]]  # counts, [true class][predicted class]
    comparisons: dict[str, Score]  # the other SNR source, the all-SNR model, and a strategy's controls
    estimator_error_db: NotRequired[dict[str, float]]  # mean absolute error by true SNR label
    # The rest is written by `train` alone.
    choices: NotRequired[dict[str, str]]  # the option of each config group, `experiment` included
    overrides: NotRequired[list[str]]
    seed: NotRequired[int]
    hardware: NotRequired[str]
    fits: NotRequired[Fits]
    seconds: NotRequired[Seconds]
    members: NotRequired[dict[str, Member]]  # by fit key
    router: NotRequired[dict[str, list[str]]]  # for each SNR, the keys of the members that vote
    snr_matrix: NotRequired[dict[str, dict[str, float]]]  # [training SNR][test SNR]
    candidates: NotRequired[list[Candidate]]


def snr_key(snr_db: float) -> str:
    """An SNR as JSON keys and tables show it: "-20", "2.5"."""
    return f"{snr_db + 0.0:g}"  # adding zero turns -0.0 into 0.0


def read_result(folder: Path) -> Result:
    path = folder / "result.json"
    result: Result = read_json(path, RESULT_VERSION)
    try:
        check_layout(result, Result, "result")
        _check_meaning(result)
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}. Move its folder away, and run it again.") from error
    return result


def _check_meaning(result: Result) -> None:
    count = len(result["dataset"]["classes"])
    confusions = result["confusion_by_snr"]
    if not count or any([len(row) for row in cell] != [count] * count for cell in confusions.values()):
        raise ValueError(f"its confusion counts do not fit its {count} classes")
    if not (confusions and result["accuracy_by_snr"]):
        raise ValueError("it has no test SNR")
    router, matrix = result.get("router", {}), result.get("snr_matrix", {})
    if {key for keys in router.values() for key in keys} - result.get("members", {}).keys():
        raise ValueError("its router names a member that it lacks")
    curves = [score["accuracy_by_snr"] for score in (result, *result["comparisons"].values())]
    curves += [*matrix.values(), result.get("estimator_error_db", {})]
    snrs = [*confusions, *router, *matrix, *(snr for curve in curves for snr in curve)]
    if not all(math.isfinite(float(snr)) for snr in snrs):
        raise ValueError("one of its SNRs is not finite")
