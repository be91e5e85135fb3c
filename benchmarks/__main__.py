"""Run every benchmark, or those named: `python -m benchmarks frailty coverage`."""

import importlib
import pkgutil
import sys

import benchmarks

for name in sys.argv[1:] or [found.name for found in pkgutil.iter_modules(benchmarks.__path__)]:
    if name != "__main__" and hasattr(module := importlib.import_module(f"benchmarks.{name}"), "run"):
        print(f"\n## {name}", flush=True)
        module.run()
