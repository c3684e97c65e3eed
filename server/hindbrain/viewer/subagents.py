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
    firsts = store.drawers.get([thread.first_drawer for thread in threads if thread.agent])
    threads = sorted((t for t in threads if t.first_drawer in firsts), key=lambda t: firsts[t.first_drawer].said_at)
    tags = store.drawers.tagged("subagent", where) if threads else []
    calls = {drawer.id: call_of(drawer) for drawer in drawers_of(store, tags)}
    named = [next((key for key, call in calls.items() if thread.agent in call.result), "") for thread in threads]
    unclaimed = {key: call for key, call in calls.items() if key not in named and call.outcome != "failed"}
    subagents = []
    for thread, named_by in zip(threads, named, strict=True):
        brief = firsts[thread.first_drawer].text.strip()
        call_id = named_by or next((key for key, call in unclaimed.items() if brief in call.text), "")
        unclaimed.pop(call_id, None)
        subagents.append(Subagent(thread, (call_id and brief_in(calls[call_id])) or brief, call_id))
    return subagents
