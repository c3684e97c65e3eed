import json
import re

from hindbrain.operations.session import Reply


def compact_json(reply: Reply | list[Reply]) -> str:
    """What a tool returns and `--json` prints. A lone surrogate, as in an undecodable file name, is no valid JSON."""
    return re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(reply, ensure_ascii=False, separators=(",", ":")))
