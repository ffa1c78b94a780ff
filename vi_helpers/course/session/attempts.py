"""What has happened to each answer since the kernel started."""

from collections import defaultdict
from dataclasses import dataclass

from vi_helpers.checking import Verdict


@dataclass
class Attempt:
    verdict: Verdict | None = None  # from the latest check
    answer: object = None  # what that check was given
    source: str = ""  # the answer's cell, as it was last run
    failed: bool = False  # that run raised an error before it set the answer
    changed: bool = False  # the answer has been set again since the check


attempts: defaultdict[str, Attempt] = defaultdict(Attempt)  # by the exercise's id
