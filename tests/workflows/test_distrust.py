"""Which modules opening a run may import. Each module here leaves a mark when it is run."""

import base64
import io
import json
import sys
import zipfile
from pathlib import Path

import pytest

from sigsift.errors import UserError
from sigsift.workflows.run import Run

MODEL = "from sigsift.models.siftnet import SiftNet\nclass Mine(SiftNet): pass"


@pytest.fixture
def open_run(tmp_path, monkeypatch):
    """Open the run in outputs/run as `python -m sigsift` would, with some files and a model's name."""
    stored = base64.b64decode(Path(__file__).with_name("run_v1.zip.b64").read_bytes())
    zipfile.ZipFile(io.BytesIO(stored)).extractall(folder := tmp_path / "outputs" / "run")
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def opened(target, files, path=None, cwd="."):
        for name, source in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{source}")
        saved = json.loads((folder / "run.json").read_bytes())
        saved["models"][saved["general"]]["model"]["_target_"] = target
        (folder / "run.json").write_text(json.dumps(saved))
        monkeypatch.chdir(tmp_path / cwd)
        for entry in filter(None, [path, cwd]):
            monkeypatch.syspath_prepend(tmp_path / entry)
        return Run.open(folder)

    yield opened
    for name in [name for name in sys.modules if name.startswith("lab")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("target", "files", "where", "message"),
    [
        ("lab.Mine", {"outputs/run/lab.py": MODEL}, {"cwd": "outputs/run"}, "inside the run"),
        ("outputs.run.lab.Mine", {"outputs/run/lab.py": MODEL}, {"path": "."}, "inside the run"),
        ("run.lab.Mine", {"outputs/run/__init__.py": ""}, {"path": "outputs"}, "PYTHONPATH"),
        ("lab.Mine", {"lab.py": "import sigsift"}, {"path": "."}, "not a subclass"),
        ("lab.Mine", {"lab.py": "class Mine(dict): pass"}, {"path": "."}, "not a subclass"),
        ("lab.Mine", {"lab.py": "class Mine(Mine): pass"}, {"path": "."}, "not a subclass"),
        ("lab.SiftNet", {"lab.py": MODEL}, {"path": "."}, "not a subclass"),
        ("lab.Mine", {"lab.py": "class Mine("}, {"path": "."}, "Cannot import"),
        ("this.Mine", {}, {}, "not a subclass"),
        ("sigsift.load", {}, {}, "no such class"),
    ],
)
def test_a_run_imports_nothing_but_a_model_of_the_users_own(
    open_run, tmp_path, target, files, where, message
):
    with pytest.raises(UserError, match=message):
        open_run(target, files, **where)
    assert not (tmp_path / "ran").exists() and "this" not in sys.modules


@pytest.mark.parametrize(
    ("target", "files"),
    [
        ("lab.Mine", {"lab.py": MODEL}),
        ("lab.nets.small.Mine", {"lab/nets/small.py": MODEL}),
        ("lab.Net", {"lab.py": f"{MODEL}\nBase = Mine\nclass Net(Base): pass"}),
        ("lab.Net", {"lab.py": "import sigsift.models.siftnet as s\nclass Net(s.SiftNet): pass"}),
        ("lab.Net", {"lab.py": "from lab_base import *\nclass Net(Mine): pass", "lab_base.py": MODEL}),
        (
            "lab_net.Net",
            {
                "lab_net.py": "import lab\nclass Net(lab.Mine): pass",
                "lab/__init__.py": "from .base import Mine",
                "lab/base.py": MODEL,
            },
        ),
    ],
)
def test_a_model_beside_the_script_loads_however_it_reaches_its_base(open_run, target, files):
    run = open_run(target, files)
    assert type(run.models[run.general].load()).__module__ == target.rpartition(".")[0]
