"""Times every request and command beside agnix, tombi and taplo, and prints ratios. Start it with ./run."""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import asking
import braking
import growth
import inputs
from client import Client, Json
from inputs import Input

US = "ours"
TYPING_PAUSE_S = 0.04
REQUEST_SAMPLES = 31
REQUESTS = ["hover", "completion", "codeAction", "documentSymbol", "definition", "documentLink", "inlayHint", "codeLens"]
OUR_REQUESTS = ["codexAgents/agents", "codexAgents/models", "codexAgents/projects"]
COMMANDS = [
    ["check", "--format", "json"],
    ["check", "--format", "sarif"],
    ["check", "--diff", "--unsafe-fixes"],
    ["check", "--since", "HEAD", "--format", "markdown"],
    ["set", "agent-0", "--model", "gpt-6.1-terra", "--diff"],
    ["config"],
    ["hook", "status"],
    ["agents"],
    ["agents", "--explain", "parent"],
    ["models"],
    ["usage"],
    ["explain"],
]
# By measure, then by tool.
Table = dict[str, dict[str, float]]


@dataclass
class Tool:
    name: str
    server: list[str]
    check: list[str]
    # Whether its check is given the files, and not the folder.
    takes_files: bool = False


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


class Bench:
    def __init__(self, given: Input, codex: Path, samples: int) -> None:
        self.input, self.codex, self.samples = given, codex, samples
        self.uri, self.text = given.document.as_uri(), given.document.read_text()
        self.environment = given.environment(codex)
        self.table: Table = {}

    def record(self, measure: str, tool: Tool, values: list[float]) -> None:
        self.table.setdefault(measure, {})[tool.name] = statistics.median(values)

    def clear_cache(self) -> None:
        shutil.rmtree(self.input.root / "home/.cache", ignore_errors=True)

    def start(self, tool: Tool) -> tuple[Client, float]:
        started = time.perf_counter()
        client = Client(tool.server, self.input.project, self.environment)
        client.initialize(self.input.project)
        client.open(self.input.document, self.text)
        return client, (time.perf_counter() - started) * 1000

    def interleaved(self, measure: str, tools: list[Tool], take: Callable[[Tool], float], is_cold: bool = False) -> None:
        """Samples in a shuffled order, so that a busy moment, and the caches that a large peer leaves, hit them all."""
        values: dict[str, list[float]] = {tool.name: [] for tool in tools}
        for tool in random.Random(0).sample(tools, len(tools) * self.samples, counts=[self.samples] * len(tools)):
            if is_cold:
                self.clear_cache()
            values[tool.name].append(take(tool))
        for tool in tools:
            self.record(measure, tool, values[tool.name])

    def start_ms(self, tool: Tool) -> float:
        client, elapsed = self.start(tool)
        client.stop()
        return elapsed

    def keystroke(self, version: int) -> Json:
        """Types a letter into a comment or into the instructions."""
        line = 0 if self.text.startswith("#") else self.text.count("\n") - 3
        position = {"line": line, "character": 2}
        return {
            "textDocument": {"uri": self.uri, "version": version},
            "contentChanges": [{"range": {"start": position, "end": position}, "text": "x"}],
        }

    def round_trip(self, pause: float) -> float:
        """What the client itself takes to send a keystroke and read it back from `cat`, after a pause."""
        echo = Client(["/bin/cat"], self.input.project, {})

        def once() -> None:
            echo.notify("textDocument/didChange", self.keystroke(1))
            echo.receive()

        times = []
        for _ in range(31):
            echo.settle(pause)
            times.append(milliseconds(once))
        echo.stop()
        return statistics.median(times)

    def typing(self, tool: Tool, client: Client, start_ms: float, rested_trip: float) -> list[float]:
        client.settle(0.5)

        def type_once(version: int) -> float:
            change = self.keystroke(version)
            # These two ask for the whole text at each change.
            if tool.name in ("agnix", "taplo"):
                change["contentChanges"] = [{"text": self.text + "#" * version}]
            elapsed = milliseconds(partial(client.change, self.uri, change))
            # A second publication for this change must not pass for the answer to the next.
            client.settle(TYPING_PAUSE_S + start_ms / 1000)
            return elapsed - rested_trip

        return [type_once(version + 1) for version in range(self.samples)]

    def session(self, tool: Tool, rested_trip: float, round_trip: float) -> None:
        client, start_ms = self.start(tool)
        self.record("Keystroke to diagnostics (ms)", tool, self.typing(tool, client, start_ms, rested_trip))
        client.settle(0.5)
        self.record("Server's peak memory (MiB)", tool, [client.peak_mib()])
        position = {"line": self.text[: self.text.index("\nmodel =")].count("\n") + 1, "character": 12}
        params: Json = {"textDocument": {"uri": self.uri}, "position": position, "range": {"start": position, "end": position}}
        asks: list[tuple[str, str, Json]] = [
            (name, f"textDocument/{name}", params | ({"context": {"diagnostics": []}} if name == "codeAction" else {}))
            for name in REQUESTS
        ]
        asks.append(("workspace/symbol", "workspace/symbol", {"query": "agent-1"}))
        if tool.name == US:
            on_name = {"position": {"line": 0, "character": 10}, "newName": "renamed"}
            asks.append(("rename", "textDocument/rename", params | on_name))
            asks += [(name, name, {"uri": self.uri, "agent": "agent-0"}) for name in OUR_REQUESTS]
        for name, method, sent in asks:
            # A peer that has nothing to say isn't compared.
            if client.request(method, sent).get("result") or tool.name == US:
                self.record(
                    f"{name} (ms)",
                    tool,
                    [milliseconds(partial(client.request, method, sent)) - round_trip for _ in range(REQUEST_SAMPLES)],
                )
        client.stop()

    def config_keystrokes(self, tools: list[Tool], rested_trip: float) -> None:
        """Typing in the config of the same set-up."""
        bench = Bench(replace(self.input, document=self.input.project / ".codex/config.toml"), self.codex, self.samples)
        for tool in tools:
            client, start_ms = bench.start(tool)
            self.record("Keystroke in the config (ms)", tool, bench.typing(tool, client, start_ms, rested_trip))
            client.stop()

    def run(self, command: list[str], given: bytes | None = None) -> None:
        subprocess.run(
            command,
            cwd=self.input.project,
            env=self.environment,
            input=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=False,
        )

    def check_command(self, tool: Tool) -> list[str]:
        files = (str(path.relative_to(self.input.project)) for path in self.input.files())
        return [*tool.check, *(files if tool.takes_files else ["."])]

    def check_ms(self, tool: Tool) -> float:
        return milliseconds(partial(self.run, self.check_command(tool)))

    def check_mib(self, tool: Tool) -> float:
        report = self.input.root / "memory"
        self.run(["/usr/bin/time", "--quiet", "--format=%M", f"--output={report}", *self.check_command(tool)])
        return int(report.read_text()) / 1024

    def commands(self, ours: Tool) -> None:
        for words in COMMANDS:
            self.record(
                f"{' '.join(words)} (ms)",
                ours,
                [milliseconds(partial(self.run, [ours.check[0], *words])) for _ in range(self.samples)],
            )

    def hook(self, ours: Tool) -> None:
        """Around a shell command that changes nothing, in turn with a `check`."""
        call = {"cwd": str(self.input.project), "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}}
        hooks, checks = [], []
        for number in range(2 * self.samples):
            event = call | {"hook_event_name": ["PreToolUse", "PostToolUse"][number % 2], "tool_use_id": str(number // 2)}
            hooks.append(milliseconds(partial(self.run, [ours.check[0], "hook"], json.dumps(event).encode())))
            checks.append(self.check_ms(ours))
        self.record("hook (ms)", ours, hooks)
        self.record("hook, to check", ours, [statistics.median(hooks) / statistics.median(checks)])

    def everything(self, tools: list[Tool]) -> None:
        self.interleaved("Start to first diagnostics, cold (ms)", tools, self.start_ms, is_cold=True)
        unasked = [replace(tools[0], check=[*tools[0].check, "--no-confirm"]), *tools[1:]]
        self.interleaved("check, cold (ms)", unasked, self.check_ms, is_cold=True)
        self.check_ms(tools[0])
        self.interleaved("check, warm (ms)", tools, self.check_ms)
        self.interleaved("check's peak memory (MiB)", tools, self.check_mib)
        self.interleaved("Start to first diagnostics, warm (ms)", tools, self.start_ms)
        rested_trip, round_trip = self.round_trip(TYPING_PAUSE_S), self.round_trip(0)
        for tool in tools:
            self.session(tool, rested_trip, round_trip)
        if self.input.document.name != "config.toml":
            self.config_keystrokes(tools, rested_trip)
        self.commands(tools[0])
        self.hook(tools[0])
        print(f"\n## {self.input.name}\n")
        print(f"Round trips taken off: {rested_trip:.2f} ms a keystroke, {round_trip:.2f} ms a request.\n")
        show(self.table, [tool.name for tool in tools])


def show(table: Table, names: list[str]) -> None:
    print("| | " + " | ".join(names) + " | Ours to the best peer |\n|" + " --- |" * (len(names) + 2))
    for measure, values in table.items():
        best = min((value for name, value in values.items() if name != US), default=0)
        cells = [
            f"{values[name]:.{0 if values[name] >= 100 else 1 if values[name] >= 1 else 2}f}" if name in values else ""
            for name in names
        ]
        print(f"| {measure} | " + " | ".join(cells) + (f" | {values[US] / best:.2f}× |" if best else " | |"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--server", "--peers", "--codex"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--quick", action="store_true", help="take fewer samples")
    parser.add_argument("--only", choices=["6", "172", "1720", "config", "growth", "asking", "braking"], help="time one input")
    options = parser.parse_args()
    ours, peers = str(options.server), options.peers
    tombi, taplo = str(peers / "tombi/bin/tombi"), str(peers / "taplo/bin/taplo")
    tools = [
        Tool(US, [ours, "--stdio"], [ours, "check"]),
        Tool("agnix", [str(peers / "bin/agnix-lsp")], [str(peers / "bin/agnix")]),
        Tool("tombi", [tombi, "lsp", "--offline"], [tombi, "lint", "--offline"], takes_files=True),
        Tool("taplo", [taplo, "lsp", "stdio"], [taplo, "lint"], takes_files=True),
    ]
    sizes = {
        "6": ("6 agents", 6, 0),
        "172": ("172 agents", 172, 0),
        "1720": ("1,720 agents", 1720, 0),
        "config": ("A config of 1 MB", 6, 10_000),
    }
    for key in [key for key in sizes if options.only in (key, None)]:
        samples = 5 if key == "config" else 7 if options.quick else 31
        with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
            Bench(inputs.write(Path(root), *sizes[key]), options.codex, samples).everything(tools)
    if options.only in ("growth", None):
        growth.show(ours)
    if options.only in ("asking", None):
        asking.show(ours, options.codex)
    if options.only in ("braking", None):
        braking.show(ours)


if __name__ == "__main__":
    main()
