"""Changes to drawers that are already stored, when their transcript later says more about them."""

from hindbrain.base import times
from hindbrain.ingest.events import Misfiled, Rewound, drawer_id
from hindbrain.palace.calls.outcomes import judged
from hindbrain.palace.records import Filter
from hindbrain.palace.slots import CALLS_JUDGED_AT
from hindbrain.palace.store import Store
from hindbrain.palace.writer import Writer


def mark_rewound(store: Store, event: Rewound) -> None:
    wanted = {
        drawer_id(kind, event.origin, key): is_rewound
        for keys, is_rewound in ((event.keys, True), (event.restored, False))
        for key in keys
        for kind in ("message", "tool")
    }
    with store.writing(durable=False):
        for old in store.drawers.get(list(wanted)).values():
            if old.is_rewound != wanted[old.id]:
                new = old.with_details({"rewound": "yes"}) if wanted[old.id] else old.without_details("rewound")
                # No text changes, so the drawer keeps its passages and vectors.
                store.drawers.reposition(new._replace(changed_at=times.precise_now()))


def judge_old_calls(store: Store, writer: Writer) -> None:
    """Once for each palace. It needs no transcript, and the writer judges every call that comes later."""
    if not store.ledger.value(CALLS_JUDGED_AT):
        failed = [call.id for call in store.drawers.each(Filter(kinds=("tool",))) if judged(call) is not call]
        with store.writing():
            writer.replace(
                [writer.prepare(call._replace(changed_at="")) for call in store.drawers.get(failed).values()]
            )
            store.ledger.set_value(CALLS_JUDGED_AT, times.now())


def refile(store: Store, writer: Writer, event: Misfiled) -> None:
    key = drawer_id("message", event.origin, event.key)
    old = store.drawers.get([key]).get(key)
    if old and old.speaker == "user":
        new = writer.prepare(old._replace(speaker=event.speaker, text=event.text or old.text, changed_at=""))
        if (new.drawer.speaker, new.drawer.text) != (old.speaker, old.text):
            writer.replace([new])
