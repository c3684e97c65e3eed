"""A drawer as replies show it."""

import os

from hindbrain.operations.session import Reply, without_empty
from hindbrain.palace.records import Drawer


def describe(drawer: Drawer) -> Reply:
    """Everything but the id and the text."""
    details = drawer.details
    return without_empty(
        {
            "wing": drawer.wing,
            "room": drawer.room,
            "kind": drawer.kind,
            "speaker": drawer.speaker,
            "author": details.get("author"),
            "edited_by": details.get("edited_by"),
            "authored_at": drawer.said_at,
            "conversation": drawer.conversation,
            "branch": drawer.branch,
            "source_file": os.path.basename(drawer.source),
            "source_path": drawer.source,
            "lines": details.get("lines"),
            "outcome": details.get("outcome"),
            "topic": details.get("topic"),
        }
    )
