"""Runs the real host programs, each with a throwaway home, a scripted model and nothing of this environment."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from hindbrain.base.marks import RECALL_CLOSE, RECALL_OPEN
from hindbrain.base.settings import load_settings
from hindbrain.operations.session import Palace
from hindbrain.palace.records import Filter
from support.commands import REPOSITORY, git
from support.scripted_model import FEW_TOKENS, SUMMARY, Call, Say, strings_in

PROGRAMS = REPOSITORY / ".tools/hosts/node_modules/.bin"
INSTALLED_COMMAND = Path(sys.executable).with_name("hindbrain")
FULL_CONTEXT = 990_000


@dataclass
class Turn:
    """What one prompt led to: the requests that reached the model, and the events that the host printed."""

    requests: list
    events: list

    @property
    def opening(self):
        """What the model was shown before it had said or called anything."""
        return self.requests[0].text

    @property
    def last_result(self):
        """The text of the latest tool result that the model was shown."""
        return "\n".join(strings_in(self.requests[-1].results[-1]))


class Host:
    """One user of one host, working in `project`. Add to `env` what the host should pass on to hooks."""

    name: str
    programs = PROGRAMS

    def __init__(self, home, model):
        assert (self.programs / self.name).exists(), "The hosts are not installed: run `make test-hosts`."
        self.home, self.model = home, model
        self.project = home / "harbour"
        self.project.mkdir(exist_ok=True)  # Two hosts may share a home.
        git(self.project, "init", "-q")
        (home / "tmp").mkdir(exist_ok=True)
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.pathsep.join([str(PROGRAMS), str(self._link_tools()), os.defpath]),
            "LANG": "C.UTF-8",
            "HINDBRAIN_MODEL": "none",
            # The scripted model refuses to be a proxy, which keeps a host offline without a network namespace.
            **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], model.url),
            **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
        }
        self.point_at_model()

    def _link_tools(self):
        """Links, because the folders that hold these programs may hold `hindbrain` too."""
        folder = self.home / "bin"
        if folder.exists():
            return folder
        folder.mkdir()
        (folder / "python3").symlink_to(os.path.realpath(sys.executable))
        for program in ("node", "git", "uv"):
            found = shutil.which(program)
            assert found, f"{program} is not on the PATH."
            (folder / program).symlink_to(found)
        return folder

    def run(self, *command, env=None):
        """Run a command in the project, as this user, and return its output. It must succeed."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.project,
            env=env or self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
        return done.stdout

    def hindbrain(self, *arguments):
        return self.run(INSTALLED_COMMAND, *arguments)

    def install_hooks(self, *options):
        self.hindbrain("hooks", "install", "--host", self.name, "--scope", "user", *options)

    def ask(self, prompt, *replies, resume=False):
        """Send a prompt, in a new conversation or the latest one. The model must get to give every reply."""
        self.model.expect(replies)
        output = self.run(*self.command(prompt, resume))
        assert not self.model.replies, f"The host never asked for {list(self.model.replies)}:\n{output[-2000:]}"
        return Turn(self.model.requests, [json.loads(line) for line in output.splitlines() if line.startswith("{")])

    def _write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


class ClaudeCode(Host):
    name = "claude"

    def point_at_model(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "ENABLE_TOOL_SEARCH": "false",
            # It would begin without a server that is still starting, and a scripted reply comes at once.
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",
        }

    def command(self, prompt, resume):
        output = ["--output-format", "stream-json", "--verbose"]
        allowed = "Bash,Skill,mcp__hindbrain,mcp__hindbrain-team,mcp__plugin_hindbrain_hindbrain"
        permissions = ["--permission-mode", "default", "--allowedTools", allowed]
        return ["claude", "-p", prompt, *output, *permissions, *(["--continue"] if resume else [])]

    def shell(self, line, tokens=FEW_TOKENS):
        return Call("Bash", {"command": line}, tokens)

    def filling_up(self):
        """Replies after which the host has compacted, in mid-turn."""
        # Its request for the summary offers tools, so that takes a queued reply.
        return [self.shell("echo 1"), self.shell("echo 2"), self.shell("echo 3", FULL_CONTEXT), Say(SUMMARY)]

    def loaded(self):
        """The event in which a new conversation lists its plugins, commands, skills and tools."""
        return next(event for event in self.ask("Hello.", Say("Hello.")).events if event.get("subtype") == "init")


class Codex(Host):
    name = "codex"

    def point_at_model(self):
        provider = {"name": "scripted", "base_url": f"{self.model.url}/v1", "wire_api": "responses"}
        config = {
            "model": "scripted",
            "model_provider": "scripted",
            "model_auto_compact_token_limit": 100_000,
            "check_for_update_on_startup": False,
            "sandbox_mode": "danger-full-access",  # Its sandbox needs namespaces, which a container may not allow.
            "analytics": {"enabled": False},
            "model_providers": {"scripted": provider},
        }
        self._write(".codex/config.toml", tomlkit.dumps(config))

    def command(self, prompt, resume):
        # A person approves hooks on a screen that `exec` does not have.
        start = ["codex", "exec", "--json", "--dangerously-bypass-hook-trust"]
        return [*start, *(["resume", "--last"] if resume else []), prompt]

    def shell(self, line, tokens=FEW_TOKENS):
        return Call("exec_command", {"cmd": line}, tokens)

    def filling_up(self):
        """Replies after which the host has compacted, in mid-turn."""
        return [self.shell("echo 1", FULL_CONTEXT)]


class GeminiCli(Host):
    name = "gemini"

    def point_at_model(self):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "scripted",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self._write(".gemini/settings.json", json.dumps(settings, indent=2))

    def command(self, prompt, resume):
        options = ["--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--output-format", "stream-json"]
        return ["gemini", *options, *(["--resume", "latest"] if resume else []), "-p", prompt]

    def shell(self, line, tokens=FEW_TOKENS):
        return Call("run_shell_command", {"command": line}, tokens)

    def filling_up(self):
        """Replies after which the host has compacted, in mid-turn, if the conversation has an earlier turn."""
        return [self.shell("echo 1", FULL_CONTEXT)]


class CopilotCli(Host):
    name = "copilot"

    def point_at_model(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def command(self, prompt, resume):
        return ["copilot", "-p", prompt, "--allow-all-tools", *(["--continue"] if resume else [])]

    def shell(self, line, tokens=FEW_TOKENS):
        return Call("bash", {"command": line, "description": "Run it"}, tokens)


class OpenCode(Host):
    name = "opencode"

    def point_at_model(self):
        switches = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")
        self.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
        self.env |= {"npm_config_offline": "true", "npm_config_fetch_retries": "0"}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "scripted"},
            "models": {"scripted": {}},
        }
        config = {"model": "scripted/scripted", "provider": {"scripted": provider}}
        self._write(".config/opencode/opencode.json", json.dumps(config, indent=2))

    def command(self, prompt, resume):
        return ["opencode", "run", *(["--continue"] if resume else []), prompt]

    def shell(self, line, tokens=FEW_TOKENS):
        return Call("bash", {"command": line, "description": "Run it"}, tokens)


class Hermes(Host):
    name = "hermes"
    programs = REPOSITORY / ".tools/hermes/bin"  # Not put on the PATH, since it holds a Python too.

    def point_at_model(self):
        self.env |= {"HERMES_DISABLE_LAZY_INSTALLS": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        model = {"provider": "custom", "default": "scripted", "base_url": f"{self.model.url}/v1", "api_key": "scripted"}
        config = {
            "model": {**model, "context_length": 128_000},
            "security": {"tirith_enabled": False},  # A scanner that it would download.
            # It would begin after 1.5 s without a server that is still starting, and a scripted reply comes at once.
            "mcp_discovery_timeout": 60,
        }
        self._write(".hermes/config.yaml", "".join(f"{key}: {json.dumps(value)}\n" for key, value in config.items()))

    def command(self, prompt, resume):
        return [self.programs / self.name, "chat", "-Q", "-q", prompt, *(["--continue"] if resume else [])]

    def shell(self, line, tokens=FEW_TOKENS):
        return Call("terminal", {"command": line}, tokens)


DRIVERS = {driver.name: driver for driver in (ClaudeCode, Codex, GeminiCli)}


def captured():
    with Palace(load_settings()) as palace:
        return palace.store.drawers.newest(Filter(), 1000)


def briefs(text):
    """Gemini CLI escapes the angle brackets in what a hook gives it."""
    return "\n".join(re.findall(f"(?s){RECALL_OPEN}(.*?){RECALL_CLOSE}", html.unescape(text)))
