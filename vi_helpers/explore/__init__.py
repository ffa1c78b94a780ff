"""Slider widgets, a module for each notebook. `explorer` is the one mechanism behind them."""

from vi_helpers._lazy import submodules

__getattr__ = submodules(__name__)
