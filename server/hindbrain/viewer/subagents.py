"""Matches a conversation's subagents with the calls that started them."""

from typing import NamedTuple

from hindbrain.palace.calls.delegation import brief_in
from hindbrain.palace.records import Filter, ThreadSummary
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.work.activity import drawers_of


class Subagent(NamedTuple):
    thread: ThreadSummary
    task: str
    call_id: str  # Empty if the call that started it is not stored.


def subagents_of(store: Store, where: Filter, threads: list[ThreadSummary]) -> list[Subagent]:
    """A call's result names its subagent. Where it does not, the call holds that subagent's first message."""
    threads = [thread for thread in threads if thread.agent]
    tags = store.drawers.tagged("subagent", where) if threads else []
    calls = {drawer.id: call_of(drawer) for drawer in drawers_of(store, tags)}
    briefs = {key: drawer.text.strip() for key, drawer in store.drawers.get([t.first_drawer for t in threads]).items()}
    named = [next((key for key, call in calls.items() if thread.agent in call.result), "") for thread in threads]
    unclaimed = {key: call for key, call in calls.items() if key not in named and call.outcome != "failed"}
    subagents = []
    for thread, named_by in zip(threads, named, strict=True):
        brief = briefs.get(thread.first_drawer, "")
        call_id = named_by or next((key for key, call in unclaimed.items() if brief and brief in call.text), "")
        unclaimed.pop(call_id, None)
        subagents.append(Subagent(thread, (call_id and brief_in(calls[call_id])) or brief, call_id))
    return subagents
