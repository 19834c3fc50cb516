"""The set-ups that are timed. They are generated from a seed, in the proportions of public agent files."""

import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROSE = """review the change and report each risk with its file line evidence before you edit anything keep
answers short prefer small steps run tests when behaviour may differ never guess at missing context"""
WORDS = PROSE.split()
MODELS = ["gpt-5.4", "gpt-5.4", "gpt-5.3-codex-spark", "gpt-6.1-terra", "gpt-5.6-luna", None]


@dataclass
class Input:
    name: str
    root: Path
    # The file that is opened and typed in.
    document: Path

    @property
    def project(self) -> Path:
        return self.root / "project"

    def files(self) -> list[Path]:
        return sorted(self.project.glob(".codex/**/*.toml"))

    def environment(self, *programs: Path) -> dict[str, str]:
        """With only git and these programs on the PATH."""
        return {"HOME": str(self.root / "home"), "PATH": ":".join([str(self.root / "bin"), *(str(p.parent) for p in programs)])}

    def add(self, files: dict[str, str]) -> None:
        """Writes them in the project, and commits all of it."""
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)
        author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        commit = [*author, "commit", "--quiet", "--allow-empty", "--message=Add files"]
        for words in (["init", "--quiet"], ["add", "--all"], commit):
            subprocess.run(["git", *words], cwd=self.project, env=self.environment(), check=True)


def agent(number: int, dice: random.Random) -> str:
    def sentence() -> str:
        return " ".join(dice.choices(WORDS, k=12)).capitalize() + "."

    # The first is the one that is opened, and has a model to hover on.
    model = dice.choice(MODELS) if number else MODELS[0]
    lines = [f'name = "agent-{number}"', f'description = "{sentence()}"']
    lines += [f'model = "{model}"'] if model else []
    lines += [f'model_reasoning_effort = "{dice.choice(["medium", "high"])}"']
    lines += [f'sandbox_mode = "{dice.choice(["read-only", "workspace-write"])}"']
    lines += ['developer_instructions = """', *(f"- {sentence()}" for _ in range(24)), '"""']
    return "\n".join(lines) + "\n"


def write(root: Path, name: str, agents: int, project_entries: int = 0) -> Input:
    dice = random.Random(agents)
    project, home = root / "project", root / "home/.codex"
    for folder in (root / "bin", project / ".codex/agents", home):
        folder.mkdir(parents=True)
    (root / "bin/git").symlink_to(shutil.which("git") or "git")
    (home / "config.toml").write_text(f'[projects."{project}"]\ntrust_level = "trusted"\n')
    for number in range(agents):
        (project / f".codex/agents/agent-{number}.toml").write_text(agent(number, dice))
    config = project / ".codex/config.toml"
    entries = (
        f'[projects."/home/someone/work/{"-".join(dice.choices(WORDS, k=6))}-{number}"]\ntrust_level = "trusted"\n\n'
        for number in range(project_entries)
    )
    config.write_text('# The team\'s.\nmodel = "gpt-6.2-sol"\n\n[agents]\nmax_threads = 6\n\n' + "".join(entries))
    given = Input(name, root, config if project_entries else project / ".codex/agents/agent-0.toml")
    given.add({})
    return given
