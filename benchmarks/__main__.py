"""`python -m benchmarks [NAME...]` runs each benchmark, in a process of its own."""

import pkgutil
import subprocess
import sys
from pathlib import Path

modules = pkgutil.iter_modules([str(Path(__file__).parent)])
names = [module.name for module in modules if not module.name.startswith("_")]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from {', '.join(names)}.")

failed = []
for name in sys.argv[1:] or names:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"\nThese did not finish: {', '.join(failed)}" if failed else 0)
