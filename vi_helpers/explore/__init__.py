"""`explorer` puts sliders over a figure. `explore.<prefix>` is a chapter's own explore.py."""

from vi_helpers._lazy import submodules

__getattr__ = submodules(__name__, in_chapters="explore")
