"""What a reader needs of every figure, checked where the text is drawn."""

from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from sigsift.data.frames import UserFrames
from sigsift.reporting import across, by_class, figures, inspection_figures, published, sweep
from sigsift.reporting.configurations import Configuration, configurations, legends
from sigsift.reporting.inspection import survey
from sigsift.reporting.wrapping import wrapped

CLASSES = [f"a rather long class name {number}" for number in range(24)]
SNRS = list(range(-20, 32, 2))
BANDS = "transform.bands_mhz=[[2424,2426],[2429,2431]]"


def assert_legible(figure, monkeypatch):
    """No text leaves the figure or touches other text, and no legend covers a chart."""
    boxes, draw = {}, Text.draw

    def note(text, renderer):
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", note)
        FigureCanvasAgg(figure).draw()
    for text, box in boxes.items():
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4, text
    upright = [text for text in boxes if text.get_rotation() % 90 == 0]  # a slanted box is mostly empty
    for first, second in combinations(upright, 2):
        assert not boxes[first].padded(-1).overlaps(boxes[second].padded(-1)), (first, second)
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        assert not any(legend.get_window_extent().overlaps(axes.bbox) for axes in figure.axes)


def assert_lines_differ_without_colour(figure):
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        looks = [(line.get_marker(), line.get_linestyle()) for line in legend.get_lines()]
        assert len(set(looks)) == len(looks)


def test_the_figures_of_24_classes_and_26_snrs_are_legible(make_result, monkeypatch):
    names = ("all_snr", "single_snr", "boosting")
    results = [make_result(name, classes=CLASSES, snrs=SNRS, shift=n) for n, name in enumerate(names)]
    group = configurations(result | {"name": f"{result['name']} {BANDS}"} for result in results)
    [three_colour] = by_class.three_colour_figures(group)
    assert len(three_colour.axes[0].texts) >= 24  # the numbers stand in for red, green and blue
    drawn = [figure for _, figure in figures.run_figures(group[1])]
    for figure in (*drawn, figures.chosen_sets(group[2]), three_colour, published.curves_beside_ours(group)):
        assert_legible(figure, monkeypatch)
        assert_lines_differ_without_colour(figure)


def test_the_figures_of_many_long_names_are_legible(make_result, monkeypatch):
    group = configurations(
        make_result(shift=n / 4) | {"name": f"{BANDS}{n} model.widths=[32,48,{n}] recipe.steps={n}"}
        for n in range(24)
    )
    few = group[:7]
    for figure in (sweep.mean_accuracy(group), sweep.accuracy_curves(few), across.accuracy_against_time(few)):
        assert_legible(figure, monkeypatch)
        assert_lines_differ_without_colour(figure)


def test_the_figures_of_a_dataset_are_legible(write_tones, tmp_path, monkeypatch):
    def check(figure, _):
        assert_legible(figure, monkeypatch)
        assert_lines_differ_without_colour(figure)

    monkeypatch.setattr(inspection_figures, "save", check)
    path = write_tones(tmp_path / "x.npz", classes=CLASSES[:13], snrs=SNRS, count=2, length=32)
    assert len(inspection_figures.save_figures(survey(UserFrames(path=path)), tmp_path)) == 5


@pytest.mark.parametrize("width", range(20, 46))
def test_a_label_breaks_inside_no_number_and_no_snr_source(width):
    lines = wrapped(f"ci_cnn {BANDS} (SNR not used)", width).splitlines()
    assert max(map(len, lines)) <= width
    assert "".join(lines).replace(" ", "") == f"ci_cnn{BANDS}(SNRnotused)"
    for part in ("2424", "2426", "2429", "2431", "(SNR not used)"):
        assert any(part in line for line in lines)


def test_a_legend_says_what_differs_and_says_it_once(make_result):
    alike = [make_result(model="a"), make_result(model="b")]
    assert legends(configurations(alike)) == ["a", "b"]
    narrow = make_result(model="c", classes=["x", "y"]) | {"snr_source": "label"}
    assert legends(configurations([alike[0], narrow])) == [
        "a (SNR not used) (4 classes)",
        "c (SNR given) (2 classes)",
    ]
    labels = [label for label, _, _ in Configuration.of(make_result("single_snr")).scores()]
    assert labels == ["this run (SNR given)", "this run (SNR estimated)", "all-SNR model (SNR not used)"]
