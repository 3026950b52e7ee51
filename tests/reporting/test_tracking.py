import json
import os
import re
import struct

import pytest
import wandb
from hydra import compose, initialize_config_dir
from wandb.proto.wandb_internal_pb2 import Record

from sigsift.cli import evaluate
from sigsift.cli.main import CONF
from sigsift.errors import UserError
from sigsift.reporting import dashboard, tracking
from sigsift.reporting.figures import FIGURES, save_run_figures
from sigsift.reporting.tracking import WandbLog
from sigsift.result import read_result
from sigsift.strategies.selection import AllSnr
from sigsift.workflows.plan import Plan
from sigsift.workflows.train import train

BLOCK, HEADER = 32768, 7


def records(folder, kind):
    """The records of one kind in the folder's .wandb file, which is a LevelDB log."""
    [path] = folder.glob("wandb/offline-run-*/*.wandb")
    data, at, payload, found = path.read_bytes(), HEADER, b"", []
    while at + HEADER <= len(data):
        if BLOCK - at % BLOCK < HEADER:
            at += BLOCK - at % BLOCK
            continue
        _, length, part = struct.unpack_from("<IHB", data, at)
        payload += data[at + HEADER : at + HEADER + length]
        at += HEADER + length
        if part in (1, 4):  # a whole record, or the end of one
            found.append(Record.FromString(payload))
            payload = b""
    return [getattr(record, kind) for record in found if record.HasField(kind)]


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def history(folder):
    return [values(row.item) for row in records(folder, "history")]


def summary(folder):
    return values(item for record in records(folder, "summary") for item in record.update)


def table(folder, key):
    [path] = folder.glob(f"wandb/offline-run-*/files/{history(folder)[-1][f'{key}.path']}")
    return json.loads(path.read_text())["data"]


@pytest.fixture(scope="module", autouse=True)
def stop_service():
    yield
    wandb.teardown()


@pytest.fixture(scope="module")
def logged(tmp_path_factory, make_result):
    folder = tmp_path_factory.mktemp("run")
    result = make_result("boosting") | {"snr_matrix": make_result("single_snr")["snr_matrix"]}
    save_run_figures(result, folder)
    WandbLog(project="radio").log_run(result, folder, {"seed": 3}, "sweep-1")
    return folder, result


def test_a_configuration_is_one_finished_run_in_its_sweeps_group(logged):
    folder, result = logged
    run = records(folder, "run")[0]
    assert (run.display_name, run.run_group, run.project) == (result["name"], "sweep-1", "radio")
    assert values(run.config.update)["seed"] == 3
    assert [end.exit_code for end in records(folder, "exit")] == [0]
    expected = {"accuracy": result["accuracy"], "snr_source": "label", "data_origin": "simulated"}
    assert summary(folder).items() >= (expected | {"fits/trained": 4, "seconds/search": 900}).items()


def test_the_log_holds_every_curve(logged):
    folder, result = logged
    rows = history(folder)
    by_snr = {f"{row['snr_db']:g}": row["accuracy_by_snr/SNR given"] for row in rows if "snr_db" in row}
    assert by_snr == result["accuracy_by_snr"]
    losses = [
        (row["epoch"], value) for row in rows for key, value in row.items() if key.startswith("val_loss/")
    ]
    epochs = [epoch for member in result["members"].values() for epoch in member["curve"]]
    assert sorted(losses) == sorted((epoch["epoch"], epoch["val_loss"]) for epoch in epochs)


def test_the_log_holds_the_tables(logged):
    folder, result = logged
    mistaken = sum(cell[0][1] for cell in result["confusion_by_snr"].values())
    assert ["BPSK", "QPSK", mistaken] in table(folder, "confusion_table")
    assert [-2, 6, result["snr_matrix"]["-2"]["6"]] in table(folder, "snr_matrix")
    assert len(table(folder, "candidates")) == len(result["candidates"])
    staged = [entry.local_path for each in records(folder, "artifact") for entry in each.manifest.contents]
    assert staged
    assert all(path.startswith(str(folder)) for path in staged)
    assert "WANDB_DATA_DIR" not in os.environ


def test_each_panel_shows_something_logged_and_everything_logged_has_a_panel(logged):
    folder, _ = logged
    rows, shown = history(folder), set()
    keys = {key.split(".")[0] for row in rows for key in row if not key.startswith("_")}
    workspace = dashboard.workspace("team", "radio")
    for panel in (panel for section in workspace.sections for panel in section.panels):
        match type(panel).__name__:
            case "LinePlot":
                x = getattr(panel.x, "name", panel.x)
                lines = {key for row in rows if x in row for key in row if re.search(panel.metric_regex, key)}
                assert lines, panel.title
                shown |= {x, *lines}
            case "ScatterPlot":
                assert {panel.x.name, panel.y.name} <= summary(folder).keys()
            case "CustomChart":
                shown.add(panel.query["summaryTable"]["tableKey"])
            case "MediaBrowser":
                shown.update(panel.media_keys)
            case _:
                shown.add(panel.table_name)
    assert shown == keys
    assert set(tracking.IMAGES) == FIGURES.keys()
    assert "accuracy_by_snr" in workspace._to_model().spec.model_dump_json()  # what saving would send


@pytest.fixture(scope="module")
def run_evaluate(base, tones_path, tmp_path_factory):
    trained = tmp_path_factory.mktemp("trained")
    train(Plan(base, AllSnr(), out=trained))

    def run(out, *options):
        given = [f"run={trained}", "dataset=frames", f"dataset.path={tones_path}", f"out={out}", *options]
        with initialize_config_dir(str(CONF), version_base="1.3"):
            evaluate.run(compose("evaluate", given))

    return run


def test_an_evaluation_is_logged_offline_and_once(run_evaluate, tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setattr(tracking, "logged_in", lambda: pytest.fail("the default went online"))
    run_evaluate(tmp_path, "logger=none")
    assert not (tmp_path / "wandb").exists()
    run_evaluate(tmp_path)
    run_evaluate(tmp_path)
    assert len(list(tmp_path.glob("wandb/*run-*"))) == 1
    result, run, rows = read_result(tmp_path), records(tmp_path, "run")[0], history(tmp_path)
    assert (run.display_name, run.job_type) == (result["name"], "evaluate")
    assert values(run.config.update).items() >= {"pool": 1, "snr_source": "none"}.items()
    assert summary(tmp_path)["accuracy"] == result["accuracy"]
    by_snr = {f"{row['snr_db']:g}": row["accuracy_by_snr/SNR not used"] for row in rows if "snr_db" in row}
    assert by_snr == result["accuracy_by_snr"]
    assert sum(count for *_, count in table(tmp_path, "confusion_table")) == result["dataset"]["test_frames"]
    assert "figures/accuracy.path" in rows[-1]


def test_an_evaluation_outlives_a_broken_wandb(run_evaluate, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(wandb, "init", None)
    run_evaluate(tmp_path)
    out, err = capsys.readouterr()
    assert f"The result is in {tmp_path}" in out and "W&B logging failed" in err


def test_a_bundle_is_a_model_artifact(tmp_path, capfd):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle" / "model.onnx").write_bytes(b"weights")
    WandbLog().log_bundle(tmp_path / "bundle", "sim_ism siftnet snrs=[0,2]")
    [artifact] = records(tmp_path, "artifact")
    assert (artifact.type, [entry.path for entry in artifact.manifest.contents]) == ("model", ["model.onnx"])
    assert capfd.readouterr() == ("", "")


def test_a_failure_is_one_warning_and_the_run_is_still_closed(make_result, tmp_path, monkeypatch, capsys):
    def fail(*_, **__):
        raise RuntimeError("disk\nfull")

    monkeypatch.setattr(wandb, "Table", fail)
    WandbLog().log_run(make_result(), tmp_path, {}, None)
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith("disk full")
    assert [end.exit_code for end in records(tmp_path, "exit")] == [1]


@pytest.fixture
def no_login(monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setattr(wandb, "login", lambda prompt, verify: prompt or verify)


def test_online_without_a_login_says_how_and_stays_offline(
    no_login, make_result, evaluated, tmp_path, capsys
):
    WandbLog("online").log_run(evaluated(make_result()), tmp_path, {}, None)
    [line] = capsys.readouterr().err.splitlines()
    assert "wandb login" in line
    assert records(tmp_path, "run")[0].job_type == "evaluate"


def test_disabled_writes_nothing_and_a_mistyped_mode_is_refused(make_result, tmp_path):
    WandbLog("disabled").log_run(make_result(), tmp_path, {}, None)
    assert not list(tmp_path.iterdir())
    with pytest.raises(UserError, match="offline, online or disabled"):
        WandbLog("off")


def test_the_dashboard_needs_a_login(no_login):
    with pytest.raises(UserError, match="wandb login"):
        dashboard.save_dashboard("team", "radio")
