"""Recognises coding agents' documents by their first characters."""

import re


def is_aider(head: str, path: str) -> bool:
    return head.startswith("# aider chat started at ")


def is_opencode(head: str, path: str) -> bool:
    return bool(re.match(r'\{\s*"(?:info|messages)"', head) and re.search(r'"(?:id|sessionID)"\s*:\s*"ses_', head))


def is_vscode(head: str, path: str) -> bool:
    return head.startswith("{") and _has_requests(head) and not is_vscode_log(head, path)


def is_vscode_log(head: str, path: str) -> bool:
    return bool(re.match(r'\{\s*"kind"\s*:\s*0\s*,\s*"v"\s*:', head)) and _has_requests(head)


def _has_requests(head: str) -> bool:
    mark = r'"(?:responderUsername|creationDate|initialLocation)"\s*:|"requestId"\s*:\s*"request_'
    return bool(re.search(r'"requests"\s*:\s*\[', head) and re.search(mark, head))
