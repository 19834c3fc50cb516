"""Lists the functions that a session and `check` run: the server's own first, then shared ones, then the rest."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs
from main import US, Bench, Tool


def functions_run(folder: Path, kind: str) -> set[str]:
    lines = (line for profile in folder.glob(f"{kind}.*") for line in profile.read_text().splitlines())
    return {line.partition("=")[2].partition("'")[0] for line in lines if line.startswith(("fn=", "cfn="))}


def main() -> None:
    server, codex, order = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        folder = Path(scratch)

        def traced(kind: str, *arguments: str) -> list[str]:
            options = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={folder}/{kind}.%p"]
            return [shutil.which("valgrind") or "valgrind", *options, server, *arguments]

        for number, size in enumerate([(172, 0), (6, 50)]):
            bench = Bench(inputs.write(folder / str(number), "", *size), Path(codex), samples=2)
            # Once with a cold cache, and once with a warm one.
            for _ in range(2):
                bench.session(Tool(US, traced("server", "--stdio"), []), 0, 0)
            bench.clear_cache()
            for _ in range(2):
                bench.run(traced("check", "check", "."))
        own = {line.split()[-1] for line in subprocess.check_output(["nm", "--defined-only", server], text=True).splitlines()}
        serving, checking = (functions_run(folder, kind) & own for kind in ("server", "check"))
    groups = [serving - checking, serving & checking, checking - serving]
    Path(order).write_text("".join(f"{name}\n" for group in groups for name in sorted(group)))


if __name__ == "__main__":
    main()
