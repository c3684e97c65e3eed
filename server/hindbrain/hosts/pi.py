import os

from hindbrain.hosts.host import History, Host


class PiHost(Host):
    name = program = title = "pi"
    is_installable = False
    reopen = "pi --session"

    def history(self) -> list[History]:
        return [
            History((os.environ.get("PI_CODING_AGENT_DIR"), "~/.pi/agent"), "sessions", r".*\.jsonl"),
            History((os.environ.get("PI_CODING_AGENT_SESSION_DIR"),), "", r".*\.jsonl"),
        ]
