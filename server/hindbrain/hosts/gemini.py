import os

from hindbrain.hosts.hook_host import HookEvent, HookHost, HookReply, Payload
from hindbrain.hosts.host import BundleFiles, BundleKit, History, folder_from


class GeminiHost(HookHost):
    name = program = "gemini"
    title = "Gemini CLI"
    reopen = "gemini --resume"
    signs = ("settings.json", "tmp", "extensions")  # Not the folder itself, which Antigravity makes too.
    server_files = ("settings.json",)
    team_extras = {"type": "http"}
    bundle_folder = "extensions/hindbrain"
    has_plugin = True

    hook_file_name = "settings.json"
    timeout_units_per_second = 1000
    # PreCompress fires before every call to the model, and no session starts after a real compression.
    announces_compaction = False
    # It drops `stop_hook_active` once the follow-up calls a tool, which is just what ours asks for.
    flags_follow_ups = False
    events = (
        HookEvent("SessionStart", "start"),
        HookEvent("BeforeAgent", "prompt"),
        HookEvent("AfterAgent", "stop"),
        HookEvent("PreCompress", "compact", 30),
        HookEvent("SessionEnd", "end"),
    )
    recall_events = (
        HookEvent("BeforeAgent", "prompt-with-recall", suffix="WithRecall"),
        HookEvent("AfterTool", "after-tool", matcher="run_shell_command|write_file"),
    )

    def folder(self) -> str:
        return folder_from("GEMINI_CLI_HOME", "~", ".gemini")

    def history(self) -> list[History]:
        return [History((self.folder(), "~/.gemini"), "tmp", r"[^/]+/chats/.*\.jsonl?", "checkpoints|node_modules")]

    def bundle(self, kit: BundleKit) -> BundleFiles:
        commands = {
            f"commands/hindbrain/{task}.toml": {"description": description, "prompt": body}
            for task, description, body in kit.commands("hindbrain:", "{{args}}")
        }
        manifest = {**kit.identity, "contextFileName": "GEMINI.md", **kit.servers}
        return {"gemini-extension.json": manifest, "GEMINI.md": kit.text("agents"), **commands, **kit.skills("skills/")}

    def subagent_folders(self, transcript: str, conversation: str) -> list[str]:
        is_a_name = conversation.replace("-", "").isalnum()
        beside = [os.path.join(os.path.dirname(transcript), conversation)] if is_a_name else []
        return super().subagent_folders(transcript, conversation) + beside

    def command_output(self, payload: Payload) -> object:
        return payload.fields("tool_response").get("llmContent")

    def command_failed(self, payload: Payload, output: str) -> bool:
        _, found, code = output[-200:].rpartition("\nExit Code: ")
        return bool(found) and not code.startswith(("0", "("))

    def follow_up_reply(self, text: str) -> HookReply:
        return {"decision": "deny", "reason": text}
