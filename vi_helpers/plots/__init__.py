"""Static figures, a module for each subject. `style` holds the one colour scheme."""

from vi_helpers._lazy import submodules

__getattr__ = submodules(__name__)
