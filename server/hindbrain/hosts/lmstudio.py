import os
from contextlib import suppress

from hindbrain.base.settings import absolute
from hindbrain.hosts.host import Host, folder_from


class LMStudioHost(Host):
    name = "lmstudio"
    title = "LM Studio"
    program = "lms"
    next_step = "Turn on mcp/hindbrain in a chat's integrations."
    link = "lmstudio://add_mcp?name={name}&config={base64}"
    token_reference = ""
    bundle_folder = ""

    def folder(self) -> str:
        pointed = ""
        with suppress(OSError), open(absolute("~/.lmstudio-home-pointer"), "rb") as pointer:
            pointed = pointer.read().decode("utf-8-sig", "replace").replace("\0", "").strip()
        older = absolute("~/.cache/lm-studio")
        return folder_from("LMSTUDIO_HOME", pointed or (older if os.path.exists(older) else "~/.lmstudio"))

    def profile_names(self) -> list[str]:
        """It has one profile, wherever that lies."""
        return [super().folder()]
