"""Phrases for a figure's `description`, made from what it draws so that they stay true."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def plain(label: object) -> str:
    r"""A label without its LaTeX, which would be read out sign by sign: `$\mu_1$` is mu₁."""

    def without_marks(maths: re.Match[str]) -> str:
        lowered = re.sub(r"_\{?(\d+)", lambda index: index[1].translate(SUBSCRIPTS), maths[1])
        return " ".join(re.sub(r"[{}]", "", lowered).replace("\\", " ").split())

    return re.sub(r"\$([^$]+)\$", without_marks, str(label))


def listed(items: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *others, last = [plain(item) for item in items] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def clauses(items: Iterable[str]) -> str:
    """As in "a; b; c", for items that have commas of their own."""
    return "; ".join(map(plain, items))


def about(x: float | Array) -> str:
    """A number to about as many digits as one can read from an axis."""
    return f"{x:,.0f}" if 10 <= abs(x) < 1e6 else f"{x:z.2g}"


def span(values: ArrayLike) -> str:
    """From the least to the greatest, with enough digits to tell them apart."""
    low, high = float(np.min(values)), float(np.max(values))
    if not 0 < high - low < np.inf:
        return f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}"
    decimals = max(0, 1 - int(np.floor(np.log10(high - low))))
    return f"{low:z,.{decimals}f} to {high:z,.{decimals}f}"


def point(coordinates: ArrayLike) -> str:
    return f"({', '.join(about(round(each, 6)) for each in np.ravel(coordinates))})"


def peaks(x: Array, y: Array) -> str:
    """Where a smooth curve's peaks are, but for any that are too low to see."""
    padded = np.pad(y, 1, constant_values=-np.inf)
    tops = np.flatnonzero((y >= padded[:-2]) & (y >= padded[2:]) & (y >= 0.02 * y.max()))
    plateaus = np.split(tops, np.flatnonzero(np.diff(tops) > 1) + 1)
    places = [x[plateau].mean() for plateau in plateaus if len(plateau)]
    where = listed(f"{place:z.2f}" if np.ptp(x) < 2 else f"{place:z.1f}" for place in places)
    return f"one peak, near {where}" if len(places) == 1 else f"{len(places)} peaks, near {where}"


def ellipses(gaussian: Gaussian) -> str:
    """What the contours of a Gaussian in the plane look like."""
    across, up = gaussian.sd
    correlation = gaussian.cov[0, 1] / (across * up)
    if abs(correlation) > 0.05:
        shape = f"ellipses that slope {'up' if correlation > 0 else 'down'} to the right"
    else:
        shape = "circles" if np.isclose(across, up, rtol=0.02) else "ellipses along the axes"
    reach = f"the inner one reaching {about(across)} across and {about(up)} up"
    return f"{shape}, around {point(gaussian.mean)}, {reach}"


def histogram(heights: ArrayLike, edges: ArrayLike) -> str:
    """Its range, its tallest bar, and whether it has gaps."""
    heights, edges = np.asarray(heights), np.asarray(edges)
    tallest = int(heights.argmax())
    has_gaps = np.any(np.diff(np.flatnonzero(heights)) > 3)
    bars = f"The bars run from {span(edges)}{', with long gaps' if has_gaps else ''}"
    return f"{bars}, and the tallest covers {span(edges[tallest : tallest + 2])}"


def spoken(caption: str) -> str:
    """A scene's caption as part of a sentence."""
    return caption.replace("  ·  ", "; ")
