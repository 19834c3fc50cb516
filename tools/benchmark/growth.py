"""How much longer each operation takes on ten times the input."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs
from client import Client, Json
from inputs import Input

SAMPLES = 5
VALID = 'description = "Reads."\ndeveloper_instructions = "Look."\n'
Files = dict[str, str]


def agents(size: int) -> Files:
    return {f".codex/agents/a{n}.toml": f'name = "a{n}"\n{VALID}model = "gpt-5.4"\ncolor = "red"\n' for n in range(size)}


def namesakes(size: int) -> Files:
    return {f".codex/agents/a{n}.toml": f'name = "same"\n{VALID}' for n in range(size)}


def tables(size: int) -> Files:
    return {".codex/config.toml": "".join(f'[agents.a{n}]\ncolor = "red"\ndescription = "Reads."\n' for n in range(size))}


def servers(size: int) -> Files:
    server = 'command = "sh -c true"\nenv = { TOKEN = "$TOKEN" }\n'
    return {".codex/config.toml": "".join(f"[mcp_servers.s{n}]\n{server}" for n in range(size))}


def headers(size: int) -> Files:
    pairs = ", ".join(f'H{n} = "${{V{n}}}"' for n in range(size))
    return {".codex/config.toml": f'[mcp_servers.s]\nurl = "https://example.com/mcp"\nhttp_headers = {{ {pairs} }}\n'}


def hooks(size: int) -> Files:
    group = '{"matcher": "bash", "hooks": [{"type": "command", "command": "true", "timeout": 0}]}'
    return {".codex/hooks.json": '{"hooks": {"PreToolUse": [\n' + ",\n".join([group] * size) + "]}}\n"}


def packages(size: int) -> Files:
    return {f"p{n}/.codex/config.toml": 'modle = "gpt-6.2-sol"\n' for n in range(size)}


def profiles_and_agents(size: int) -> Files:
    profiles = {f"../home/.codex/p{n}.config.toml": f'model_reasoning_effort = "high"\n# {n}\n' for n in range(size)}
    return profiles | {f"../home/.codex/agents/a{n}.toml": f'name = "a{n}"\n{VALID}' for n in range(size)}


def packages_and_agents(size: int) -> Files:
    configs = {f"p{n}/.codex/config.toml": 'model_reasoning_effort = "high"\n' for n in range(size)}
    return configs | {f".codex/agents/a{n}.toml": f'name = "a{n}"\n{VALID}' for n in range(size)}


def changed_lines(size: int) -> Files:
    paths = "".join(f"C:\\dir{n % 97}\nThen look.\n" for n in range(size))
    return {".codex/agents/a.toml": f'name = "a"\ndescription = "Reads."\ndeveloper_instructions = """\n{paths}"""\n'}


def nested(size: int) -> Files:
    return {".codex/agents/" + "d/" * size + "a.toml": f'name = "a"\n{VALID}'}


@dataclass
class Operation:
    name: str
    files: Callable[[int], Files]
    small: int
    # A command's words, or what an editor does with the open files.
    action: list[str] | Callable[[Client, list[str]], None]
    opened: int | None = 1


def code_action(client: Client, uris: list[str]) -> None:
    place: Json = {"line": 1, "character": 1}
    params = {"textDocument": {"uri": uris[0]}, "range": {"start": place, "end": place}, "context": {"diagnostics": []}}
    assert client.request("textDocument/codeAction", params)["result"]


def list_agents(client: Client, uris: list[str]) -> None:
    assert client.request("codexAgents/agents", {"uri": uris[0]})["result"]


def close_all(client: Client, uris: list[str]) -> None:
    for uri in uris:
        client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
    client.request("codexAgents/status", {})


FIX = ["check", "--diff", "--unsafe-fixes"]
OPERATIONS = [
    Operation("`check`, agents", agents, 170, ["check"]),
    Operation("`check --format json`, agents", agents, 170, ["check", "--format", "json"]),
    Operation("`check`, MCP servers", servers, 170, ["check"]),
    Operation("`check`, hooks", hooks, 170, ["check"]),
    Operation("`check`, set-ups in a monorepo", packages, 100, ["check"]),
    Operation("`check`, both profiles and agents", profiles_and_agents, 100, ["check", "../home/.codex"]),
    Operation("`check`, both packages and shared agents", packages_and_agents, 100, ["check"]),
    Operation("`--diff`, changed lines", changed_lines, 20_000, FIX),
    Operation("`check`, nested folders", nested, 50, ["check"]),
    Operation("`check --since`, agents", agents, 170, ["check", "--since", "HEAD"]),
    Operation("`check --since`, set-ups", packages, 100, ["check", "--since", "HEAD"]),
    Operation("Fix all, agents", agents, 170, FIX),
    Operation("Fix all, agents of one name", namesakes, 100, FIX),
    Operation("`check`, tables of one config", tables, 34, ["check"]),
    Operation("Fix all, tables of one config", tables, 34, FIX),
    Operation("Fix all, MCP servers", servers, 34, FIX),
    Operation("Fix all, headers of one server", headers, 34, FIX),
    Operation("Fix all, hooks", hooks, 34, FIX),
    Operation("Fix all, set-ups", packages, 100, FIX),
    Operation("`--replace-model`, agents", agents, 170, ["check", "--diff", "--replace-model", "gpt-5.4=gpt-6.1-terra"]),
    Operation("`set`, agents", agents, 170, ["set", "--default", "--model", "gpt-6.1-terra", "--diff"]),
    Operation("`config`, MCP servers", servers, 170, ["config"]),
    Operation("A code action, tables of one config", tables, 34, code_action),
    Operation("The Agents view, agents", agents, 170, list_agents),
    Operation("Closing documents, set-ups", packages, 50, close_all, opened=None),
]


def once(operation: Operation, given: Input, files: Files, server: str) -> float:
    environment = given.environment()
    if isinstance(operation.action, list):
        command = [server, *operation.action, "--codex-version", "0.177.4"]
        started = time.perf_counter()
        status = subprocess.run(command, cwd=given.project, env=environment, capture_output=True, check=False)
        assert status.returncode < 2, status.stderr
        return time.perf_counter() - started
    client = Client([server, "--stdio", "--codex-version", "0.177.4"], given.project, environment)
    client.initialize(given.project)
    uris = [client.open(given.project / name) for name in list(files)[: operation.opened]]
    client.settle(0.4)
    started = time.perf_counter()
    operation.action(client, uris)
    elapsed = time.perf_counter() - started
    client.stop()
    return elapsed


def milliseconds(operation: Operation, size: int, server: str) -> float:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        given, files = inputs.write(Path(root), operation.name, 0), operation.files(size)
        given.add(files)
        return statistics.median(once(operation, given, files, server) for _ in range(SAMPLES)) * 1000


def show(server: str) -> None:
    print("\n## Ten times the input\n\n| Operation, and what grows | Sizes | Milliseconds | Growth |\n|" + " --- |" * 4)
    for operation in OPERATIONS:
        sizes = operation.small, operation.small * 10
        small, large = (milliseconds(operation, size, server) for size in sizes)
        print(f"| {operation.name} | {sizes[0]}, {sizes[1]:,} | {small:.1f}, {large:.1f} | {large / small:.0f}× |", flush=True)
