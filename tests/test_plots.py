import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import table
from matplotlib import pyplot as plt

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

matplotlib.use("agg")
TRAIN, TEST = tc.datasets.load_split("generated")
ODD_NAME = r"_from $5 to \frac$10"


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    figure.canvas.draw()
    plt.close("all")


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_matplotlib_is_imported_only_for_plots():
    code = "import sys, turbocf_cbmf as tc; assert 'matplotlib' not in sys.modules; tc.plots.learning_curve"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_without_axes_a_new_figure_is_made(ax):
    assert tc.plots.degree_distribution(TRAIN).figure is not ax.figure


def test_a_response_is_drawn_beside_its_target(ax):
    step = tc.fit_polynomial(lambda frequency: 1 if frequency <= 0.3 else 0, 9)
    assert tc.plots.frequency_response({ODD_NAME: step, "second": "second-order"}, ax) is ax
    assert legend_of(ax) == [ODD_NAME, f"{ODD_NAME}: target", "second"]
    (x, fitted), (_, target), (_, second) = (line.get_data() for line in ax.lines[1:])
    np.testing.assert_allclose(fitted, step(x))
    np.testing.assert_allclose(second, 1 - x**2)
    assert target[x < 0.29].all() and not target[x > 0.31].any()


def test_fitted_models_show_their_responses(ax):
    bank = tc.FilterBank(3).fit(TRAIN)
    tc.plots.frequency_response({"bank": bank, "plain": tc.TurboCF().fit(TRAIN)}, ax)
    assert legend_of(ax) == [*bank.response().columns, "plain"]


@pytest.mark.parametrize("ratings", [[3] * 4, [0.5, 1, 1, 4], np.linspace(-10, 10, 99)])
def test_every_rating_is_in_a_bar(ax, ratings):
    tc.plots.rating_distribution(table(*[(0, item, rating) for item, rating in enumerate(ratings)]), ax)
    assert sum(bar.get_height() for bar in ax.patches) == len(ratings)


def test_degrees(ax):
    tc.plots.degree_distribution(table((0, 0), (0, 1), (0, 2), (1, 0)), ax)
    users, items = (line.get_xydata().tolist() for line in ax.lines)
    assert users == [[1, 1], [3, 0.5]]
    assert items == [[1, 1], [2, 1 / 3]]


def test_the_outlined_blocks_hold_the_ratings_inside_communities(ax):
    data = generate(90, 60, 8, 3)
    parts = tc.louvain(data.take(data.user_codes > 4))
    pixels = tc.plots.community_blocks(parts, ax).images[0].get_array()
    assert pixels.sum() == len(parts.graph.data)
    boxes = [np.rint(box.get_bbox().extents).astype(int) for box in ax.patches]
    inside = [pixels[top:bottom, left:right].sum() for left, top, right, bottom in boxes]
    assert inside == sorted(parts.sizes["ratings"], reverse=True)


@pytest.mark.parametrize("names", [[ODD_NAME], [ODD_NAME, "b", "c"]])
def test_the_graph_names_its_communities(ax, names):
    labels = [{id_: names[id_ % len(names)] for id_ in ids} for ids in (TRAIN.users, TRAIN.items)]
    tc.plots.community_graph(tc.Partition.from_labels(TRAIN, *labels), ax=ax)
    assert sorted(text.get_text() for text in ax.texts) == names


@pytest.mark.parametrize(("metric", "best"), [("ndcg", [[2, 4]]), ("rmse", [[1, 3]])])
@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4], [0, 3]])
def test_the_star_marks_the_best_trial(ax, metric, best, rows):
    trials = pd.DataFrame({"alpha": [1, 1, 2, 2, 2], "s": [3, 4, 3, 4, 4], metric: [0.1, 0.2, 0.3, 0.9, 0.4]})
    assert (
        tc.plots.tuning_surface(trials.iloc[rows], metric=metric, ax=ax).lines[0].get_xydata().tolist()
        == best
    )


def test_time_is_fitting_plus_answering(ax):
    results = tc.compare({ODD_NAME: tc.Popularity()}, TRAIN, TEST)
    (point,) = tc.plots.accuracy_against_time(results, ax=ax).lines[0].get_xydata()
    row = results.iloc[0]
    assert point.tolist() == pytest.approx([row["fit_seconds"] + row["recommend_seconds"], row["recall"]])
    assert ax.texts[0].get_text() == ODD_NAME


def test_a_sweep_equals_separate_fits(ax):
    sweep = tc.sweep_communities(tc.CBMF.as_in_paper(), TRAIN, TEST, [1, 12])
    alone = tc.CBMF.as_in_paper(n_communities=12).fit(TRAIN)
    assert sweep.loc[12, "test_rmse"] == pytest.approx(tc.evaluate_ratings(alone, TEST)["rmse"])
    assert sweep.loc[12, "training_rmse"] == pytest.approx(tc.evaluate_ratings(alone, TRAIN)["rmse_inside"])
    assert sweep["modularity"].tolist() == pytest.approx([0, alone.partition_.modularity])
    tc.plots.against_communities({ODD_NAME: sweep}, "modularity", ax)
    assert ax.lines[0].get_xydata().tolist() == sweep["modularity"].reset_index().to_numpy().tolist()


def test_learning_curves(ax):
    model = tc.MF().fit(TRAIN)
    assert legend_of(tc.plots.learning_curve(model, ax)) == ["training", "validation"]
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), model.history_["validation_rmse"])


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("rating_distribution", table((0, 0)), "no ratings"),
        ("tuning_surface", pd.DataFrame({"rank": [1]}), "no column 'alpha'"),
        ("learning_curve", tc.TurboCF(), "does not learn by epochs"),
        ("learning_curve", tc.MF(), "not fitted"),
    ],
)
def test_bad_input_names_the_cause(name, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        getattr(tc.plots, name)(given)
