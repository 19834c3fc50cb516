"""Just enough of an editor to time a language server."""

import json
import os
import select
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PATIENCE_S = 20


class Client:
    def __init__(self, command: list[str], folder: Path, environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin.fileno(), self.process.stdout.fileno()
        self.unread = b""
        self.last_id = 0

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        data = b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        while data:
            data = data[os.write(self.input, data) :]

    def fill(self, seconds: float) -> bool:
        data = os.read(self.output, 1 << 20) if select.select([self.output], [], [], seconds)[0] else b""
        self.unread += data
        return bool(data)

    def receive(self, seconds: float = PATIENCE_S) -> Json:
        while True:
            head, found, rest = self.unread.partition(b"\r\n\r\n")
            length = int(head.split(b"\r\n")[0].split(b":")[1]) if found else len(rest) + 1
            if len(rest) >= length:
                self.unread = rest[length:]
                message: Json = json.loads(rest[:length])
                break
            if not self.fill(seconds):
                raise TimeoutError
        if "method" in message and "id" in message:
            wants_settings = message["method"] == "workspace/configuration"
            self.send({"id": message["id"], "result": [{} for _ in message["params"]["items"]] if wants_settings else None})
        return message

    def until(self, is_wanted: Callable[[Json], bool]) -> Json:
        while not is_wanted(message := self.receive()):
            pass
        return message

    def settle(self, seconds: float) -> None:
        """Reads until the server has been quiet for this long."""
        try:
            while True:
                self.receive(seconds)
        except TimeoutError:
            pass

    def notify(self, method: str, params: Json) -> None:
        self.send({"method": method, "params": params})

    def request(self, method: str, params: Json) -> Json:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        return self.until(lambda message: message.get("id") == self.last_id and "method" not in message)

    def initialize(self, project: Path) -> None:
        folder = project.as_uri()
        actions = {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}},
            "resolveSupport": {"properties": ["edit"]},
            "dataSupport": True,
        }
        capabilities = {
            "workspace": {"configuration": True, "workspaceEdit": {"resourceOperations": ["create"]}},
            "textDocument": {"codeAction": actions},
        }
        folders = [{"uri": folder, "name": "p"}]
        self.request("initialize", {"rootUri": folder, "workspaceFolders": folders, "capabilities": capabilities})
        self.notify("initialized", {})

    def open(self, path: Path, text: str | None = None) -> str:
        """Waits for its diagnostics, and gives its URI."""
        uri = path.as_uri()
        document = {"uri": uri, "languageId": "toml", "version": 0, "text": text or path.read_text()}
        self.notify("textDocument/didOpen", {"textDocument": document})
        self.diagnostics(uri)
        return uri

    def diagnostics(self, uri: str) -> Json:
        return self.until(
            lambda message: message.get("method") == "textDocument/publishDiagnostics" and message["params"]["uri"] == uri
        )

    def change(self, uri: str, params: Json) -> None:
        self.notify("textDocument/didChange", params)
        self.diagnostics(uri)

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate()
