"""Other names for modules: the short ones that notebooks use, and those of earlier releases."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).parent

MOVED = {
    "plots.globe": "chapters.natural.globe",
    "models.poisson_lognormal.calibrated": "models.poisson_lognormal.fit",
    "models.poisson_lognormal.coordinate_ascent": "models.poisson_lognormal.cavi",
    "models.poisson_lognormal.grid": "models.poisson_lognormal.exact",
    "models.poisson_lognormal.likelihood": "models.poisson_lognormal.log_pmf",
    "models.poisson_lognormal.matching": "models.poisson_lognormal.moment_estimates",
    "models.poisson_lognormal.prediction": "models.poisson_lognormal.replicate",
    "models.poisson_lognormal.sampler": "models.poisson_lognormal.mcmc",
    "models.poisson_lognormal.stochastic": "models.poisson_lognormal.svi",
}


def real_name(name: str) -> str | None:
    """The module that `name` stands for, if it is an alias. Both leave off "vi_helpers."."""
    match name.split("."):
        case ["plots" | "explore" | "exercises" as part, prefix] if name not in MOVED:
            shared = PACKAGE / part / f"{prefix}.py"
            chapters = PACKAGE / "chapters" / prefix / f"{part}.py"
            if chapters.exists() and not shared.exists():
                return f"chapters.{prefix}.{part}"
    return MOVED.get(name)


class AliasFinder(MetaPathFinder, Loader):
    """Importing an alias gives the very module that it stands for, and not a copy."""

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package == "vi_helpers" and (name == "exercises" or real_name(name)):
            return ModuleSpec(fullname, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix("vi_helpers.")
        if name == "exercises":  # it stays a package, so that `exercises.<prefix>` can be imported
            student = import_module("vi_helpers.course.student")
            names = {each: getattr(student, each) for each in ("check", "hint", "progress")}
            vars(module).update(names, __all__=list(names))
        else:
            sys.modules[module.__name__] = import_module(f"vi_helpers.{real_name(name)}")


def install() -> None:
    """Go first, or Python would take a folder left behind by an upgrade for a package."""
    sys.meta_path.insert(0, AliasFinder())
