"""Drawing that chapters share. `plots.<prefix>` is a chapter's own plots.py."""

from vi_helpers._lazy import submodules

__getattr__ = submodules(__name__, in_chapters="plots")
