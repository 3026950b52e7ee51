import csv
import statistics

import pytest

from sigsift.reporting.across import accuracy_against_time
from sigsift.reporting.configurations import Spread, configurations
from sigsift.reporting.formats import Table, write_csv
from sigsift.reporting.sweep import summarise_sweep
from sigsift.reporting.tables import print_run, summary


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_closing_table_says_what_the_numbers_rest_on(make_result, capsys):
    result = make_result("boosting") | {"name": "[/bold] \x1b[2Jrun"}
    print_run(result)
    out = " ".join(capsys.readouterr().out.split())
    assert "[/bold]" in out
    assert "\x1b" not in out
    estimated = result["comparisons"]["estimated SNR"]["accuracy"]
    assert f"mean {100 * result['accuracy']:.2f} {100 * estimated:.2f}" in out
    for words in ("simulated", "full-band SNR", "SNR given", "4 trained, 1 cached", "900.0 s of search"):
        assert words in out


def test_an_evaluation_has_a_table_but_no_cost(make_result, evaluated, capsys):
    print_run(evaluated(make_result()))
    out = capsys.readouterr().out
    assert "mean" in out
    assert "Fits" not in out


def test_a_sweep_pools_seeds_and_ranks_only_within_an_snr_source(make_result, tmp_path, capsys):
    blind = [make_result("all_snr", seed) for seed in range(3)]
    summarise_sweep([make_result("single_snr", shift=2), make_result("boosting", shift=8), *blind], tmp_path)
    rows = read_csv(tmp_path / "summary.csv")
    assert [row["Configuration"].split()[2] for row in rows] == ["all_snr", "boosting", "single_snr"]
    accuracies = [100 * run["accuracy"] for run in blind]
    assert float(rows[0]["Accuracy (%)"]) == pytest.approx(statistics.mean(accuracies))
    assert float(rows[0]["Accuracy (%) sd"]) == pytest.approx(statistics.stdev(accuracies), abs=1e-5)
    assert (rows[1]["Seeds"], rows[1]["Accuracy (%) sd"], rows[1]["SNR source"]) == ("1", "", "SNR given")
    assert "SNR sources differ" in " ".join(capsys.readouterr().out.split())
    assert (tmp_path / "summary.png").exists()


def test_a_wide_sweep_still_has_one_figure(make_result, tmp_path):
    summarise_sweep([make_result(model=f"net{number}") for number in range(12)], tmp_path)
    assert len(read_csv(tmp_path / "summary.csv")) == 12
    assert (tmp_path / "summary.png").exists()


def test_neither_a_copy_nor_an_evaluation_counts_as_a_seed(make_result, evaluated):
    results = [make_result(seed=0), make_result(seed=0), make_result(seed=1), evaluated(make_result(seed=2))]
    assert [len(pool.runs) for pool in configurations(results)] == [2, 1]


def test_the_interval_is_students():
    assert Spread.of([1, 2, 3]).interval() == pytest.approx(
        (2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5), abs=1e-3
    )
    assert Spread.of([1]).interval() is None


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1"])
def test_csv_text_is_no_formula_and_numbers_stay_numbers(tmp_path, text):
    write_csv(Table("", [text, "snr", "plain"], [[text, -20, 'a,"b"']], ""), tmp_path / "table.csv")
    [row] = read_csv(tmp_path / "table.csv")
    (heading, cell), *rest = row.items()
    assert heading[0] == cell[0] == "'"
    assert rest == [("snr", "-20"), ("plain", 'a,"b"')]


def test_runs_with_other_test_snrs_are_compared_on_those_that_they_share(make_result):
    general, targeted = make_result(), make_result("boosting", snrs=(0, 6))
    expected = 50 * (general["accuracy_by_snr"]["0"] + general["accuracy_by_snr"]["6"])
    group = configurations([general, targeted])
    table = summary(group)
    assert table.columns[-1] == "On shared SNRs (%)" and "Test SNRs differ" in table.note
    assert [row[-1].mean for row in table.rows] == pytest.approx([expected, 100 * targeted["accuracy"]])
    assert accuracy_against_time(group).axes[0].lines[0].get_ydata() == pytest.approx([expected] * 2)
    assert "On shared SNRs (%)" not in summary(configurations([general, make_result("boosting")])).columns
    apart = summary(configurations([general, make_result("boosting", snrs=(8,))]))
    assert "On shared SNRs (%)" not in apart.columns and "Test SNRs differ" in apart.note
