"""What a call of the hook costs with every limit set, beside many rollouts and a large one of its own."""

import json
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import inputs
from asking import SAMPLES, medians

POLICY = "[policy]\nmax_limit_used = 100\nmax_run_cost = 1e6\nmax_task_cost = 1e6\nmax_depth = 9\n"
MAKE_ROLLOUTS = Path(__file__).parent.parent / "make-rollouts"
OWN_BYTES = 100_000_000


def grown_child(home: Path) -> Path:
    """The newest subagent's rollout, with its requests repeated."""
    newest_first = sorted(home.glob("sessions/*/*/*/*.jsonl"), reverse=True)
    path = next(path for path in newest_first if b"thread_spawn" in path.read_bytes()[:2000])
    lines = path.read_bytes().splitlines(keepends=True)
    requests = b"".join(lines[4:-1])
    path.write_bytes(b"".join(lines[:4]) + requests * (OWN_BYTES // len(requests) + 1))
    return path


def show(server: str) -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        given, home = inputs.write(Path(root), "", 172), Path(root, "home/.codex")
        first_day = datetime.now(UTC).date() - timedelta(days=32)
        subprocess.run([MAKE_ROLLOUTS, home, "--first-day", str(first_day), "--meter", "60"], check=True, capture_output=True)
        rollout = grown_child(home)
        lines = rollout.read_bytes()[:1_000_000].splitlines(keepends=True)
        meta = json.loads(lines[0])["payload"]
        event = {"hook_event_name": "PreToolUse", "cwd": str(given.project), "tool_name": "Bash", "tool_input": {"command": "ls"}}
        event |= {"session_id": meta["session_id"], "agent_id": meta["id"]}
        event |= {"agent_type": "scout", "transcript_path": str(rollout)}

        def run(*words: str, given_input: bytes = b"") -> bytes:
            return subprocess.run(
                [server, *words], input=given_input, cwd=given.project, env=given.environment(), capture_output=True, check=False
            ).stdout

        def hook() -> None:
            with rollout.open("ab") as file:
                file.write(b"".join(lines[4:10]))
            assert not run("hook", given_input=json.dumps(event).encode()), "no limit is reached"

        hook()
        times = medians({"No limit": hook, "`check`": lambda: run("check")}, SAMPLES)
        given.add({".codex/agents-lsp.toml": POLICY})
        times |= medians({"Every limit, first call": hook}, 1) | medians({"Every limit": hook}, SAMPLES)
        print("\n## The brake\n\n| " + " | ".join(times) + " |\n|" + " --- |" * len(times))
        print("| " + " | ".join(f"{value:.1f}" for value in times.values()) + " |")
