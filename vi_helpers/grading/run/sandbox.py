"""The bubblewrap command that confines student code."""

import os
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
FOLDER = "/submission"  # inside the sandbox: the one place to write, held in memory
FOLDER_BYTES = 100 * 10**6
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_REMEDY = """AppArmor may be stopping it, as on Ubuntu 24.04. To allow it, run:
  sudo apt install apparmor-profiles
  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""
NAMESPACES_REMEDY = (
    "It needs user namespaces, which containers and some servers forbid. Ask your administrator "
    "to allow them, or grade on another Linux machine."
)
ON_WINDOWS = (
    "Run `wsl --install` in PowerShell, and open Ubuntu. There, run `sudo apt install bubblewrap`, "
    "install the course, and grade."
)
ON_A_MAC = (
    "Start a Linux virtual machine, such as with `brew install --cask multipass` and `multipass "
    "shell`. There, run `sudo apt install bubblewrap`, install the course, and grade."
)
INSTALLERS = {"apt": "install", "dnf": "install", "zypper": "install", "pacman": "-S", "apk": "add"}
LOOPBACK = "127.0.0.1"
# It looks for a file and a server that are outside, and at whether it could write beside Python.
PROBE = f"""
import os, socket, sys
can_read = os.path.exists(sys.argv[1])
can_write = os.access(sys.prefix, os.W_OK)
can_connect = socket.socket().connect_ex(({LOOPBACK!r}, int(sys.argv[2]))) == 0
sees_other_processes = os.getpid() != 1
print("free" if can_read or can_write or can_connect or sees_other_processes else "confined")
"""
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
        """Nothing, if a trial shows that it confines. Otherwise why not, and how to get one."""
        if sys.platform != "linux":
            elsewhere = ON_WINDOWS if sys.platform == "win32" else ON_A_MAC
            return f"The sandbox needs Linux. {elsewhere}"
        if not shutil.which("bwrap"):
            return f"The sandbox needs bubblewrap. To install it, run: {_installing()}"
        trial = self._probe()
        if trial.returncode == 0 and trial.stdout.strip() == "confined":
            return ""
        if trial.returncode == 0:
            return (
                f"{shutil.which('bwrap')} does not confine code. Install it again: {_installing()}"
            )
        is_restricted = APPARMOR.exists() and APPARMOR.read_text().strip() == "1"
        remedy = APPARMOR_REMEDY if is_restricted else NAMESPACES_REMEDY
        return f"bubblewrap failed ({' '.join(trial.stderr.split())}). {remedy}"

    def _probe(self) -> subprocess.CompletedProcess[str]:
        with tempfile.NamedTemporaryFile() as secret, socket.create_server((LOOPBACK, 0)) as server:
            port = str(server.getsockname()[1])
            return _run(*self.command(), sys.executable, "-I", "-c", PROBE, secret.name, port)

    @cached_property
    def _limits_size(self) -> bool:
        """Version 0.6, which Ubuntu 22.04 has, cannot. Nor can one that is installed setuid."""
        is_setuid = Path(shutil.which("bwrap") or "").stat().st_mode & stat.S_ISUID
        return "--size" in _run("bwrap", "--help").stdout and not is_setuid


def _installing() -> str:
    installer = next(filter(shutil.which, INSTALLERS), "apt")
    return f"sudo {installer} {INSTALLERS[installer]} bubblewrap"


def _links_from(program: Path) -> Iterator[Path]:
    """Each path on the way to a program. A venv's Python may be a link to a link."""
    while program.is_symlink():
        program = Path(os.path.normpath(program.parent / program.readlink()))
        yield program


def _run(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
