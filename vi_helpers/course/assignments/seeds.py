"""NAME.seed.json, beside NAME.toml: the seeds of `assign` and `paper`, and the families drawn."""

import json
import secrets
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from vi_helpers.checking import CourseError, Draw
from vi_helpers.course.formats import reading_json
from vi_helpers.course.saving import save

FORMAT = 3  # 1 had no `fingerprints`, and 2 no `same_model`
Use = Literal["assign", "paper"]


@dataclass(frozen=True)
class SeedRecord:
    """For each of the file's `problems`, `families` has the one that the whole class gets.

    `fingerprints` has those of the instructor's own families, as they were handed out.
    `same_model` says whether the versions of a paper differ only in their numbers.
    """

    seed: str
    problems: list[str]
    families: list[str]
    fingerprints: dict[str, str] = field(default_factory=dict)
    same_model: bool = False


def path_beside(file: Path) -> Path:
    return file.with_suffix(".seed.json")


def kept_for(file: Path, use: Use) -> SeedRecord | None:
    return _read(file).get(use)


def record_for(
    file: Path, use: Use, problems: list[str], options: list[list[str]], may_draw: bool
) -> SeedRecord:
    """`options` has the families that each of the `problems` may mean. Nothing is written."""
    kept = kept_for(file, use)
    if kept and kept.problems == problems:
        return kept
    if not may_draw and kept:
        todo = "Put them back, or run `vi-course assign` and hand that out."
        raise CourseError(f"it was handed out with problems = {json.dumps(kept.problems)}. {todo}")
    if not may_draw and problems:
        todo = "Put back the one that `vi-course assign` made, which holds the class's seed."
        raise CourseError(f"there is no {path_beside(file).name} beside it. {todo}")
    kept = kept or SeedRecord(secrets.token_hex(8), [], [])
    return replace(kept, problems=problems, families=_families(problems, options, kept))


def with_fingerprints(kept: SeedRecord, fingerprints: dict[str, str], may_draw: bool) -> SeedRecord:
    """A family that draws something else gets a new seed, so that no older sheet passes for new."""
    changed = [
        name for name, now in fingerprints.items() if kept.fingerprints.get(name, now) != now
    ]
    if changed and not may_draw:
        why = f"{changed[0]} no longer draws the problems that were handed out."
        raise CourseError(f"{why} Put back its options, their order, and what it requires.")
    seed = secrets.token_hex(8) if changed else kept.seed
    return replace(kept, seed=seed, fingerprints=fingerprints)


def with_same_model(file: Path, record: SeedRecord, asked: bool | None) -> SeedRecord:
    """It is settled when the papers are first drawn, since they may have been printed."""
    if not kept_for(file, "paper"):
        return replace(record, same_model=asked is not False)
    if asked not in (None, record.same_model):
        why = f"its papers were drawn with same_model = {json.dumps(record.same_model)}"
        risk = "If that changed, the keys would not match a paper that you have printed."
        todo = "Take that line out. Or, for new papers, copy the file under a new name."
        raise CourseError(f"{why}. {risk} {todo}")
    return record


def _families(problems: list[str], options: list[list[str]], kept: SeedRecord) -> list[str]:
    """No family comes twice, and one that has been used stays."""
    chosen: dict[int, str] = {}
    for place in sorted(range(len(problems)), key=lambda place: len(options[place])):
        free = [name for name in options[place] if name not in chosen.values()]
        if not free:
            raise CourseError(f"problems: {problems[place]!r} has no family left to set once more.")
        used = [name for name in free if name in kept.families]
        chosen[place] = Draw(f"{kept.seed} {place}").one_of(used or free)
    return [chosen[place] for place in range(len(problems))]


def keep(file: Path, use: Use, new: SeedRecord) -> SeedRecord:
    """Returns what was kept before, if anything was, or else `new`."""
    kept, path = _read(file), path_beside(file)
    if kept.get(use) != new:
        uses = {name: asdict(each) for name, each in (kept | {use: new}).items()}
        save(path, f"{json.dumps({'format': FORMAT, **uses}, indent=1)}\n".encode())
    return kept.get(use, new)


def _read(file: Path) -> dict[str, SeedRecord]:
    path = path_beside(file)
    if not path.exists():
        return {}
    todo = "Put it back as it was. Without it, every problem would be drawn anew."
    with reading_json(path, FORMAT, if_damaged=f"{path.name} is damaged. {todo}") as (_, uses):
        return {name: SeedRecord(**each) for name, each in uses.items()}
