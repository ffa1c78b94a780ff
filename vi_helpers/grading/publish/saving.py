"""Writing the results so that an interrupt leaves the earlier ones whole."""

import signal
import tempfile
from collections.abc import Iterable
from pathlib import Path


def save(out: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Writes every file aside, and only then moves them into place, in order."""
    (out / "feedback").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out) as aside:
        moves = []
        for number, (name, content) in enumerate(files):
            moves.append((Path(aside, str(number)), out / name))
            moves[-1][0].write_bytes(content)
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            for written, place in moves:
                written.replace(place)
        finally:
            signal.signal(signal.SIGINT, on_interrupt)
