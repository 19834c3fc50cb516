"""What it costs to have Codex confirm a set-up, beside Codex's own calls."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import inputs

SAMPLES = 31
PACKAGES = 50
OFFLINE = "features.plugins = false\nanalytics.enabled = false\nskills.bundled.enabled = false\n"


def medians(actions: dict[str, Callable[[], object]], samples: int) -> dict[str, float]:
    """In milliseconds, taken in turns."""
    times: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(samples):
        for name, action in actions.items():
            started = time.perf_counter()
            action()
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(values) for name, values in times.items()}


class Asking:
    def __init__(self, given: inputs.Input, server: str, codex: Path) -> None:
        self.input, self.server, self.codex = given, server, codex

    def check(self, *flags: str) -> None:
        environment = self.input.environment(self.codex)
        subprocess.run([self.server, "check", *flags], cwd=self.input.project, env=environment, capture_output=True, check=False)

    def ask(self) -> None:
        shutil.rmtree(self.input.root / "home/.cache/codex-agents-lsp/answers", ignore_errors=True)
        self.check()

    def start(self, home: str, *words: str) -> subprocess.Popen[str]:
        environment = {"HOME": home, "CODEX_HOME": home}
        streams = subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL
        return subprocess.Popen([self.codex, *words], -1, None, *streams, cwd=self.input.project, env=environment, text=True)

    def listing(self, home: str) -> None:
        with self.start(home, "app-server") as server:
            folders = {"cwds": [str(self.input.project)]}
            client = {"clientInfo": {"name": "a", "version": "1"}}
            calls: list[tuple[str, object]] = [("initialize", client), ("hooks/list", folders), ("skills/list", folders)]
            for number, (method, params) in enumerate(calls):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                next(line for line in server.stdout or [] if json.loads(line).get("id") == number)
            server.kill()

    def own_calls(self, lists: bool) -> None:
        """`features list`, and beside it a server that lists hooks and skills, in a new home."""
        with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor() as pool:
            Path(home, "config.toml").write_text(OFFLINE + (self.input.root / "home/.codex/config.toml").read_text())
            listed = pool.submit(self.listing, home) if lists else None
            self.start(home, "features", "list").communicate()
            if listed:
                listed.result()


def show(server: str, codex: Path) -> None:
    print("\n## Asking Codex\n")
    print("| Milliseconds | `--no-confirm` | Nothing changed | Must ask | Codex's own calls | `features list` |")
    print("|" + " --- |" * 6)
    for agents, packages in [(6, 0), (172, 0), (6, PACKAGES)]:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
            given = inputs.write(Path(root), f"{agents} agents, {packages} packages", agents)
            if packages:
                given.add({f"p{number}/.codex/config.toml": f"agents.max_threads = {number + 1}\n" for number in range(packages)})
            print(f"| {given.name} | {row(Asking(given, server, codex), 5 if packages else SAMPLES)} |", flush=True)


def row(asking: Asking, samples: int) -> str:
    asking.check()
    cached = medians({"unasked": lambda: asking.check("--no-confirm"), "cached": asking.check}, samples)
    asked = medians(
        {"ours": asking.ask, "own": lambda: asking.own_calls(lists=True), "one": lambda: asking.own_calls(lists=False)}, samples
    )
    return " | ".join(f"{value:.1f}" for value in (cached | asked).values())
