"""The bubblewrap command that confines student code."""

import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
FOLDER = "/submission"  # inside the sandbox: the one place to write, held in memory
FOLDER_BYTES = 100 * 10**6
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_REMEDY = """AppArmor stops it, as on Ubuntu 24.04. To allow it, run:
  sudo apt install apparmor-profiles
  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""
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
        for link in _links_from(Path(sys.executable)):
            if not any(link.is_relative_to(path) for path in visible):
                words += ["--symlink", link.resolve(), link]
        for option, paths in [("--ro-bind", readable), ("--bind", writable)]:
            words += [word for path in paths for word in (option, path, path)]
        solutions = [folder / "solutions" for folder in [PACKAGE.parent, *readable]]
        for secret in (path.resolve() for path in [*self.private, *solutions]):
            is_in_view = any(path in secret.parents for path in [*map(Path, visible), *readable])
            if secret.exists() and is_in_view:
                as_folder = ["--tmpfs", secret, "--remount-ro", secret]
                words += as_folder if secret.is_dir() else ["--ro-bind", "/dev/null", secret]
        if self._limits_size:
            words += ["--size", FOLDER_BYTES]
        words += ["--tmpfs", FOLDER, "--chdir", FOLDER, "--remount-ro", "/"]
        return [*map(str, words), "--"]

    def why_unavailable(self) -> str:
        if sys.platform != "linux" or not shutil.which("bwrap"):
            return "the sandbox needs Linux and bubblewrap"
        trial = _run(*self.command(), sys.executable, "-c", "")
        if trial.returncode == 0:
            return ""
        why = f"bubblewrap failed ({' '.join(trial.stderr.split())})"
        is_restricted = APPARMOR.exists() and APPARMOR.read_text().strip() == "1"
        return f"{why}. It may be that {APPARMOR_REMEDY}" if is_restricted else why

    @cached_property
    def _limits_size(self) -> bool:
        """Version 0.6, which Ubuntu 22.04 has, cannot. Nor can one that is installed setuid."""
        is_setuid = Path(shutil.which("bwrap") or "").stat().st_mode & stat.S_ISUID
        return "--size" in _run("bwrap", "--help").stdout and not is_setuid


def _links_from(program: Path) -> Iterator[Path]:
    """Each path on the way to a program. A venv's Python may be a link to a link."""
    while program.is_symlink():
        program = Path(os.path.normpath(program.parent / program.readlink()))
        yield program


def _run(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
