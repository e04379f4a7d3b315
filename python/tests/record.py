"""Record what PyFlink prints for each program in programs/, as NAME.out beside it.

Run this with a Python that has apache-flink 2.3.0. All programs run in this process, so that one JVM serves them.
"""

import argparse
import importlib.metadata
import os
import runpy
import sys
import tempfile
import time
import traceback
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
FLINK_VERSION = "2.3.0"


def parse_programs() -> list[Path]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a program to record (default: all)")
    programs = [PROGRAMS / f"{name}.py" for name in parser.parse_args().names] or sorted(PROGRAMS.glob("*.py"))
    if missing := [program.stem for program in programs if not program.is_file()]:
        parser.error(f"no such program: {', '.join(missing)}")
    try:
        version = importlib.metadata.version("apache-flink")
    except importlib.metadata.PackageNotFoundError:
        version = "none"
    if version != FLINK_VERSION:
        parser.error(f"this needs apache-flink {FLINK_VERSION}, and {sys.executable} has {version}")
    return programs


def record(program: Path, directory: Path, capture: Path) -> bool:
    """Run a program in a new directory and, if it succeeds, save what it added to the capture file."""
    os.chdir(tempfile.mkdtemp(dir=directory))
    start = capture.stat().st_size
    try:
        runpy.run_path(str(program), run_name="__main__")
    except Exception:
        traceback.print_exc()
        return False
    program.with_suffix(".out").write_bytes(capture.read_bytes()[start:])
    return True


def main() -> int:
    programs = parse_programs()
    os.environ["TZ"] = "UTC"
    time.tzset()
    os.environ["JVM_ARGS"] = f"{os.environ.get('JVM_ARGS', '')} -Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8"
    # Line buffering keeps Python's lines in order with those that the JVM prints.
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    failed = False
    with tempfile.TemporaryDirectory() as directory:
        # The JVM inherits descriptor 1 when it starts, so one file has to take the output of every program.
        capture = Path(directory) / "stdout"
        with capture.open("ab") as file:
            os.dup2(file.fileno(), 1)
        for program in programs:
            recorded = record(program, Path(directory), capture)
            print(f"{program.stem}: {'recorded' if recorded else 'FAILED'}", file=sys.stderr)
            failed |= not recorded
        os.chdir(PROGRAMS)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
