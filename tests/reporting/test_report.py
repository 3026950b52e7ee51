import json
from html.parser import HTMLParser

import matplotlib
import pytest
from matplotlib.figure import Figure

from sigsift.errors import UserError
from sigsift.reporting.report import write_report

HOSTILE = '"><script>alert(1)</script>/../$\\x$'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


@pytest.fixture(scope="module")
def report(tmp_path_factory, make_result, evaluated, save_runs):
    names = ("all_snr", "single_snr", "boosting")
    results = [make_result(name, seed, experiment="boosting") for name in names for seed in range(2)]
    odd = evaluated(make_result(dataset=HOSTILE, classes=[HOSTILE, "wifi_2422"]))
    return write_report(save_runs(tmp_path_factory.mktemp("runs"), *results, odd))


def test_the_page_stands_alone_and_links_every_file(report):
    page = Page(report)
    assert page.values("src")
    assert all(source.startswith("data:image/png;base64,") for source in page.values("src"))
    files = {str(path.relative_to(report.parent)) for path in report.parent.rglob("*") if path.is_file()}
    assert {link for link in page.values("href") if link[0] != "#"} == files - {"index.html"}
    for name in ("summary.tex", "time.pdf", "published.csv", "three_colour_1.png", "training_snr.png"):
        assert f"02_boosting-on-sim-modulation_{name}" in {file.split("/")[-1] for file in files}


def test_a_lone_configurations_figures_are_not_folded_away(report):
    opened = ["open" in attributes for tag, attributes in Page(report).tags if tag == "details"]
    assert opened == [True] * 2 + [False] * 4


def test_a_column_without_values_is_kept_in_csv_alone(report):
    csv, latex = (path.read_text("utf-8") for path in sorted(report.parent.glob("tables/01_*_summary.*")))
    assert "95% from" in csv and "from" not in latex


def test_users_text_stays_text(report):
    page = Page(report)
    assert "script" not in [tag for tag, _ in page.tags]
    assert HOSTILE in page.text


def test_every_figure_and_table_names_its_data_and_snr_source(report):
    tables = [path.read_text(encoding="utf-8") for path in (report.parent / "tables").iterdir()]
    for text in Page(report).values("alt") + tables:
        words = " ".join(text.split())
        assert "simulated" in words or "published" in words
        assert any(source in words for source in ("SNR given", "SNR estimated", "SNR not used"))


def test_a_second_report_replaces_the_first_and_nothing_else(tmp_path, make_result, evaluated, save_runs):
    out = tmp_path / "out"
    write_report(save_runs(tmp_path / "a", evaluated(make_result(dataset="first"))), out)
    (out / "figures" / "mine.png").write_text("mine")
    write_report(save_runs(tmp_path / "b", evaluated(make_result(dataset="second"))), out)
    assert not list(out.rglob("*first*"))
    assert list(out.rglob("*second*"))
    assert (out / "figures" / "mine.png").read_text() == "mine"


def test_a_report_is_drawn_again_only_if_it_would_differ(tmp_path, make_result, save_runs, monkeypatch):
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda _, path: drawn.append(path.write_bytes(b"figure")))

    def redraws():
        drawn.clear()
        assert write_report(tmp_path).is_file()
        return bool(drawn)

    save_runs(tmp_path / "a", make_result())
    assert redraws() and not redraws()
    save_runs(tmp_path / "b", make_result(seed=1))
    assert redraws()
    next(tmp_path.glob("report/tables/*.csv")).unlink()
    assert redraws()
    monkeypatch.setitem(matplotlib.rcParams, "font.family", "serif")
    assert redraws() and not redraws()


def test_someone_elses_page_is_not_overwritten(tmp_path, make_result, save_runs):
    (tmp_path / "index.html").write_text("mine")
    runs = save_runs(tmp_path / "runs", make_result())
    with pytest.raises(UserError, match="would be lost"):
        write_report(runs, tmp_path)
    with pytest.raises(UserError, match="cannot be written"):
        write_report(runs, tmp_path / "index.html")
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_missing_or_empty_folder_is_a_users_mistake(tmp_path):
    with pytest.raises(UserError, match="not a folder"):
        write_report(tmp_path / "absent")
    with pytest.raises(UserError, match=r"holds no result\.json"):
        write_report(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "Upgrade"),
        ({"accuracy": "high"}, "accuracy"),
        ({"accuracy": float("nan")}, "accuracy"),
        ({"snr_source": "guessed"}, "snr_source"),
        ({"dataset": {}}, "has no"),
        ({"accuracy_by_snr": {"loud": 0.5}}, "loud"),
        ({"accuracy_by_snr": {}}, "no test SNR"),
        ({"confusion_by_snr": {"0": [[1]]}}, "4 classes"),
        ({"members": {}}, "router"),
        (None, "damaged"),
    ],
)
def test_a_bad_result_is_named_and_nothing_is_written(tmp_path, make_result, change, message):
    text = json.dumps(make_result() | (change or {}))
    (tmp_path / "result.json").write_text(text if change else text[:100])
    with pytest.raises(UserError, match=rf"result\.json.*{message}"):
        write_report(tmp_path)
    assert not (tmp_path / "report").exists()
