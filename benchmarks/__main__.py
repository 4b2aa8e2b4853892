"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
for name in sys.argv[1:] or [module.stem for module in modules if "\ndef main(" in module.read_text("utf-8")]:
    print(f"\n# {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
