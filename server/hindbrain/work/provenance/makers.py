"""Finds the calls that made commits: by hash, or by subject and time once a rebase or a squash has changed that."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hindbrain.base.times import epoch_seconds
from hindbrain.palace.calls.commits import MadeCommit, commits_made
from hindbrain.palace.index.tags import SHORT_HASH, Tagged
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.work.provenance.repository import Revision

CLOCK_SECONDS = 120  # How far two clocks may disagree.
_WAIT_SECONDS = 3_600  # A call is dated when it is asked for, and may then wait for the user's consent.
_SQUASH_SECONDS = 60 * 86_400
_TELLING_WORDS = 4  # A shorter subject, such as "Fix lint", is used again and again.


class Maker(NamedTuple):
    drawer: Drawer
    commit: MadeCommit
    is_sure: bool


class Makers:
    def __init__(self, store: Store, is_ours: Callable[[Drawer], bool]) -> None:
        self._store = store
        self._is_ours = is_ours
        self._by_hash: dict[str, list[Tagged]] = {}
        self._by_subject: dict[str, list[Tagged]] = {}
        for tag in store.drawers.tagged("commit", Filter()):
            self._by_hash.setdefault(tag.key, []).append(tag)
            self._by_subject.setdefault(tag.value, []).append(tag)

    def named(self, name: str) -> list[Maker]:
        """For a hash that git does not know."""
        found = self._loaded(self._by_hash.get(name[:SHORT_HASH], []))
        return [maker for maker in found if _agree(maker.commit.hash, name)]

    def of(self, revision: Revision) -> list[Maker]:
        """The likeliest first, and last those that only copied it."""
        found = [
            maker
            for maker in self.named(revision.hash)
            if maker.commit.subject == revision.subject or self._is_ours(maker.drawer)
        ]
        # A forge adds the pull request's number to a squash, and lists the subjects that it joined.
        subject = re.sub(r" \([#!]\d+\)$", "", revision.subject)
        parts = [line.removeprefix("* ").strip() for line in revision.message.split("\n")[1:]]
        for each in dict.fromkeys([revision.subject, subject, *filter(None, parts)]):
            found += self._by_time(self._by_subject.get(each, []), revision, each != revision.subject)
        return sorted(found, key=lambda maker: (maker.commit.is_replayed, not maker.is_sure, maker.commit.is_amended))

    def _by_time(self, tags: Sequence[Tagged], revision: Revision, is_squash: bool) -> list[Maker]:
        def lead(said_at: str) -> int:
            return epoch_seconds(revision.authored_at) - epoch_seconds(said_at)

        latest = lead(revision.committed_at) - CLOCK_SECONDS
        tags = [tag for tag in tags if tag.said_at and latest <= lead(tag.said_at) <= _SQUASH_SECONDS]
        makers = self._loaded(sorted(tags, key=lambda tag: abs(lead(tag.said_at))))
        found = []
        for maker in makers:
            seconds = lead(maker.drawer.said_at)
            is_on_time = -CLOCK_SECONDS <= seconds <= _WAIT_SECONDS
            is_telling = len(maker.commit.subject.split()) >= _TELLING_WORDS
            if not (self._is_ours(maker.drawer) or (is_on_time and is_telling)):
                continue
            # Each call has made one commit, so of several with one subject only the nearest in time made this one.
            if maker is makers[0] and (is_on_time or is_telling or is_squash):
                found.append(maker._replace(is_sure=is_on_time or is_telling))
            elif is_telling and (maker.commit.is_amended or maker.commit.is_replayed or is_on_time):
                found.append(maker._replace(is_sure=False))
        return found

    def _loaded(self, tags: Sequence[Tagged]) -> list[Maker]:
        drawers = self._store.drawers.get([tag.drawer for tag in tags]) if tags else {}
        return [
            Maker(drawers[tag.drawer], commit, True)
            for tag in tags
            if tag.drawer in drawers
            for commit in commits_made(call_of(drawers[tag.drawer]))
            if (commit.hash[:SHORT_HASH], commit.subject) == tag[:2]
        ]


def _agree(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
