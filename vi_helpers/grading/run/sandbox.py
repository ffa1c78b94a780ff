"""The bubblewrap command that confines student code."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
FOLDER = "/submission"  # inside the sandbox: the one place to write, held in memory
FOLDER_BYTES = 100 * 10**6
SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"]


@dataclass(frozen=True)
class Sandbox:
    """`private` paths stay hidden even if they lie among the interpreter's files."""

    private: Sequence[Path]

    def command(self, readable: Sequence[Path] = (), writable: Sequence[Path] = ()) -> list[str]:
        """The words to put before a command. It runs as process 1, with no network."""
        packages = [path for path in sys.path if path.endswith("-packages")]
        python = [sys.prefix, sys.base_prefix, *packages, str(PACKAGE)]
        visible = list(dict.fromkeys([*SYSTEM, *python, *map(os.path.realpath, python)]))
        words: list[object] = ["bwrap", "--unshare-all", "--as-pid-1", "--cap-drop", "ALL"]
        words += ["--die-with-parent", "--new-session", "--dev", "/dev", "--remount-ro", "/dev"]
        for path in visible:
            words += ["--ro-bind-try", path, path]
        for secret in (path.resolve() for path in [*self.private, PACKAGE.parent / "solutions"]):
            if secret.exists() and any(Path(path) in secret.parents for path in visible):
                as_folder = ["--tmpfs", secret, "--remount-ro", secret]
                words += as_folder if secret.is_dir() else ["--ro-bind", "/dev/null", secret]
        for option, paths in [("--ro-bind", readable), ("--bind", writable)]:
            words += [word for path in paths for word in (option, path, path)]
        words += ["--size", FOLDER_BYTES, "--tmpfs", FOLDER, "--chdir", FOLDER, "--remount-ro", "/"]
        return [*map(str, words), "--"]

    def why_unavailable(self) -> str:
        if sys.platform != "linux" or not shutil.which("bwrap"):
            return "the sandbox needs Linux and bubblewrap"
        trial = [*self.command(), sys.executable, "-c", ""]
        result = subprocess.run(trial, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        return f"bubblewrap failed: {' '.join(result.stderr.split())}" if result.returncode else ""
