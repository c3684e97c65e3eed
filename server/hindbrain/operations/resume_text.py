"""A resumed conversation as plain text, for a terminal and for an agent whose context was compacted. Light."""

from collections.abc import Iterable

from hindbrain.base import times
from hindbrain.operations.resume import Failure, Quoted, Resumed


def resume_text(reply: Resumed) -> str:
    place = [reply["host"], reply["wing"], " → ".join(reply.get("branches") or [reply["branch"]])]
    place += [f"PR {number}" for number in reply.get("pull_requests", ())]
    span = f"{times.local_time(reply['started_at'])} to {times.local_time(reply['ended_at'])}"
    parent = f", forked from {reply['parent']}" if "parent" in reply else ""
    others = (
        f"{o['conversation']} {times.local_day(o['ended_at'])} {o['title']} ({o['branch']})"
        for o in reply.get("others", ())
    )
    sections = [
        f"{reply['title']}\n{' · '.join(filter(None, place))}\n{span}\nConversation {reply['conversation']}{parent}",
        _listed("The user's requests, in order", map(_request, reply["requests"])),
        _quoted("Plan", reply.get("plan")),
        _listed("Open tasks", reply["open_tasks"]),
        _listed("Last tasks finished", reply.get("done_tasks", ())),
        _listed("Subagents", reply.get("subagents", ())),
        _listed("Files changed, the latest first", reply["files"]),
        _listed("Commits", reply["commits"]),
        _failure(reply["last_failure"]),
        _quoted("An earlier conclusion", reply.get("earlier_reply")),
        _quoted("Last reply", reply["last_reply"]),
        _quoted("Its last turn did not end, and stopped at", reply.get("cut_off_at")),
        reply["reopen"] and f"To reopen it: {reply['reopen']}",
        _listed("Other conversations", others),
        reply.get("note", ""),
    ]
    return "\n\n".join(filter(None, sections))


def _hanging(text: str) -> str:
    return text.replace("\n", "\n  ")


def _listed(title: str, items: Iterable[str]) -> str:
    lines = [f"- {_hanging(item)}" for item in items]
    return "\n".join([f"{title}:", *lines]) if lines else ""


def _request(request: Quoted) -> str:
    after = f' (after "{request["after"]}")' if "after" in request else ""
    return request["text"] + after + (f" (drawer {request['drawer_id']})" if "more" in request else "")


def _quoted(title: str, quoted: Quoted | None) -> str:
    return f"{title} (drawer {quoted['drawer_id']}):\n  {_hanging(quoted['text'])}" if quoted else ""


def _failure(failure: Failure | None) -> str:
    if not failure:
        return ""
    title = f"Failed at {times.local_time(failure['authored_at'])}, and not seen to pass since"
    return _quoted(title, {"text": f"$ {failure['command']}\n{failure['output']}", "drawer_id": failure["drawer_id"]})
