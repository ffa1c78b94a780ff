import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vi_helpers import datasets, inference
from vi_helpers.inference import Gaussian
from vi_helpers.inference.posterior import GaussianFit
from vi_helpers.models import normal, radon
from vi_helpers.plots.gaussians import contours
from vi_helpers.plots.posteriors import marginals, overview
from vi_helpers.plots.style import TRUTH

SPEEDS = datasets.load("michelson")["speed"]


def fit_named(names):
    """Entry i is N(i, 1)."""
    q = Gaussian(np.arange(len(names)), np.eye(len(names)))
    return GaussianFit(names=tuple(names), q=q, elbo=np.zeros(1), converged=True)


def labels(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_a_fit_alone_is_not_drawn_as_the_exact_posterior():
    figure = marginals(normal.cavi(SPEEDS))
    assert labels(figure) == ["approximation"]
    assert figure.axes[0].lines[0].get_color() != TRUTH["color"]
    assert labels(marginals(normal.exact(SPEEDS))) == ["exact posterior"]


def test_draws_are_labelled_as_draws_unless_a_label_is_given():
    chain = inference.random_walk(lambda z: -(z[:, 0] ** 2), [0], proposal_sd=1.5, names="mu")
    assert chain.names == ("mu",) and labels(marginals(chain)) == ["MCMC"]
    assert labels(marginals(chain, truth_label="a long run")) == ["a long run"]


def test_every_one_of_many_fits_is_drawn_and_no_two_look_alike():
    qs = {f"fit {i}": Gaussian([i, 0], np.eye(2)) for i in range(7)}
    fits = dict.fromkeys(qs, normal.cavi(SPEEDS))
    for figure in (contours(qs["fit 0"], qs), marginals(normal.exact(SPEEDS), fits)):
        lines = figure.axes[0].lines
        assert labels(figure) == ["exact posterior", *qs]
        assert len({(line.get_color(), str(line._unscaled_dash_pattern)) for line in lines}) == 8


@pytest.mark.slow
@pytest.mark.parametrize(("dim", "n_panels"), [(1, 1), (3, 3), (8, 8), (9, 1), (1000, 1)])
def test_an_overview_has_a_panel_for_each_of_up_to_8_unknowns_and_one_for_more(dim, n_panels):
    figure = overview(fit_named([f"z{i}" for i in range(dim)]))
    assert len(figure.axes) == n_panels and figure._repr_png_()
    assert ("one in 5 of 1,000" in figure.axes[0].get_xlabel()) == (dim == 1000)


def test_an_overview_shows_each_density_and_each_interval():
    single, array = overview(fit_named(["a[0]", "mu", "a[1]"])).axes
    x, density = single.lines[0].get_data()
    assert density == pytest.approx(stats.norm.pdf(x, 1))
    ends = np.array(array.collections[0].get_segments())[:, :, 1]
    assert ends == pytest.approx(np.add.outer([0, 2], [-1.96, 1.96]), abs=1e-3)
    assert [label.get_text() for label in array.get_xticklabels()] == ["a[0]", "a[1]"]


def test_the_exact_posterior_is_blue_whichever_comes_first():
    exact, fit = normal.exact(SPEEDS), normal.cavi(SPEEDS)
    for figure in (overview(fit, exact), overview(exact, fit)):
        assert labels(figure) == ["exact posterior", "approximation"]
        assert figure.axes[0].lines[0].get_color() == TRUTH["color"]


def test_a_table_of_draws_is_matched_by_name():
    fit = fit_named(["a[0]", "a[1]", "a[2]"])
    draws = pd.DataFrame(fit.sample(4000) + 10, columns=fit.names)
    for beside in (draws.to_numpy(), draws.iloc[:, ::-1]):
        figure = overview(fit, beside)
        assert labels(figure) == ["draws", "approximation"]
        assert figure.axes[0].lines[0].get_ydata() == pytest.approx([10, 11, 12], abs=0.1)


@pytest.mark.slow
def test_a_name_picks_a_whole_array():
    figure = overview(radon.exact(datasets.load("radon")), names=["tau", "a"])
    assert figure.axes[0].get_xlabel() == "τ" and len(figure.axes[1].lines[0].get_xdata()) == 85


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit: overview(fit.q), "A Gaussian is not a posterior"),
        (lambda fit: overview(fit, names="c"), "names has 'c'. Choose from a, b"),
        (lambda fit: overview(fit, np.zeros((2, 50))), "a row for each draw"),
        (lambda fit: overview(fit, fit_named(["x", "y"])), "name = 'a'"),
        (lambda fit: marginals(fit_named([str(i) for i in range(101)])), "use overview"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw(fit_named(["a", "b"]))
