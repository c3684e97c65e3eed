import os

from hindbrain.hosts.host import History, Host


class QwenHost(Host):
    name = program = "qwen"
    title = "Qwen Code"
    is_installable = False
    folder_variable = "QWEN_HOME"
    reopen = "qwen --resume"

    def history(self) -> list[History]:
        roots = (os.environ.get("QWEN_RUNTIME_DIR"), self.folder(), "~/.qwen")
        return [History(roots, "projects", r"[^/]+/(?:chats|subagents)/.*\.jsonl")]
