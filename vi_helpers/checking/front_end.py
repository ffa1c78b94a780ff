"""Which program is showing the running notebook."""

import os
import re
import sys
from pathlib import Path
from typing import Literal

FrontEnd = Literal["Jupyter", "VS Code", "Colab"]

# On a server, VS Code names a notebook's session after its file, and adds a random suffix.
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
VS_CODES_SUFFIX = re.compile(rf"-(?:jvsc-[0-9a-f-]+|{UUID})(?=\.ipynb$)")


def front_end() -> FrontEnd:
    """Any other program, or none, counts as Jupyter."""
    if file_in_vs_code() or (VS_CODES_SUFFIX.search(session()) and not Path(session()).exists()):
        return "VS Code"
    return "Colab" if "google.colab" in sys.modules else "Jupyter"


def file_in_vs_code() -> str:
    """The notebook's path on the computer that has the editor, or ""."""
    return getattr(sys.modules.get("__main__"), "__vsc_ipynb_file__", "")


def session() -> str:
    """The notebook's path as a Jupyter server had it when the kernel started, or ""."""
    return os.environ.get("JPY_SESSION_NAME", "")
