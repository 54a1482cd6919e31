"""`python -m Testing.Benchmarks [MODULE ...] [-k WORDS]` prints timings as Markdown tables."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from Testing.Benchmarks.timing import measure

PROGRAMS = ["features", "scaling", "studies"]
"""These time whole processes, and print their own results."""
HEADER = (
    "| Case | Seconds | Peak MB | Peer | Peer's seconds | Ratio | Target |\n"
    "|---|--:|--:|---|--:|--:|--:|"
)


def main():
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [file.stem for file in files if "\ndef cases(" in file.read_text("utf-8")]
    known += PROGRAMS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("-k", default="", help="only cases whose name holds these words")
    arguments = parser.parse_args()
    if len(arguments.modules) > 1:  # A process each, so that no peer's threads or memory linger.
        command = [sys.executable, "-m", "Testing.Benchmarks", "-k", arguments.k]
        return max(subprocess.call([*command, name]) != 0 for name in arguments.modules)
    (name,) = arguments.modules
    print(f"\n## {name}\n", flush=True)
    if name in PROGRAMS:
        return subprocess.call([sys.executable, "-m", f"Testing.Benchmarks.{name}"])
    print(HEADER)
    for case in import_module(f"Testing.Benchmarks.{name}").cases():
        for row in measure(case) if arguments.k in case.name else ():
            print(row, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
