"""With `capture.follow`, a server's thread that takes in the hosts' new history."""

import os
import threading
from typing import TYPE_CHECKING

from hindbrain.base.errors import HindbrainError
from hindbrain.base.files import read_state, write_state
from hindbrain.base.log import describe_failure, log
from hindbrain.base.settings import Settings, local_settings, make_private_folder
from hindbrain.ingest.chats.capture import EXCLUDED, Capture, CaptureOptions
from hindbrain.ingest.chats.watch import Change, HistoryWatch
from hindbrain.ingest.tally import Tally
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import make_id
from hindbrain.version import VERSION

if TYPE_CHECKING:
    from filelock import BaseFileLock

BUDGET_SECONDS = 1.0
_SECONDS_FOR_HANDSHAKE = 3.0
_MOST_LOGGED = 3


def following_lock(home: str) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(os.path.join(make_private_folder(os.path.join(home, "locks")), "follow.lock"))


class Follower(threading.Thread):
    """The reading is done here and only awaited by a call, so a file of any size neither holds it up nor is cut off."""

    def __init__(self, palace: Palace) -> None:
        super().__init__(name="follow", daemon=True)
        self._palace = palace
        self._watch = HistoryWatch()
        self._exclude = palace.settings.exclude
        self._news = threading.Condition()
        self._asked = 0  # Requests for a look, and how many of them a finished look has met.
        self._met = -1
        self._is_stopping = False
        self._last_failure = ""
        self._was_on = palace.settings.follows

    def catch_up(self, seconds: float = BUDGET_SECONDS) -> bool:
        """Waits until all that the hosts have written by now is stored. False if that goes on in the background."""
        if self._was_on:
            local_settings()  # A mistake in the config stops the following, so the caller must hear of it.
        with self._news:
            self._asked = mine = self._asked + 1
            self._news.notify_all()
            return self._news.wait_for(lambda: self._met >= mine, seconds)

    def stop(self) -> bool:
        """False if the thread is in something that cannot be interrupted, such as waiting for another process."""
        with self._news:
            self._is_stopping = True
            self._news.notify_all()
        if self.is_alive():
            self.join(timeout=1)
        return not self.is_alive()

    def run(self) -> None:
        with self._news:
            self._news.wait_for(lambda: self._asked or self._is_stopping, _SECONDS_FOR_HANDSHAKE)
        while not self._is_stopping:
            asked = self._asked
            try:
                is_done = self._look(asked)
            except Exception as error:
                is_done = True
                if (failure := describe_failure(error)) != self._last_failure:
                    log("follow", failure)
                    self._last_failure = failure
            if is_done:
                with self._news:
                    self._met = asked
                    self._news.notify_all()
                    self._news.wait_for(lambda: self._asked > self._met or self._is_stopping)

    def _look(self, asked: int) -> bool:
        """False if it broke off: the settings changed, or a later request may have newer files to put first."""
        # Read each time, so that consent and exclusions hold at once in servers that are running.
        settings = local_settings()
        self._was_on = settings.follows
        # Only where hooks would write: not a shared database, nor a palace that `--palace` opened.
        if not settings.follows or settings.palace != self._palace.settings.palace:
            return True
        if settings.exclude != self._exclude:
            self._watch, self._exclude = HistoryWatch(), settings.exclude
        if not (changes := self._watch.changes()):
            return True
        with following_lock(settings.home):
            return self._take_in(changes, settings, asked)

    def _must_end(self, settings: Settings) -> bool:
        return self._is_stopping or local_settings() != settings

    def _take_in(self, changes: list[Change], settings: Settings, asked: int) -> bool:
        session, tally = Session(self._palace, ""), Tally()
        capture = Capture(session.store, session.writer, tally, CaptureOptions(exclude=self._exclude))
        # A wholly excluded file gets no bookmark. Without these marks, each new server would read it again.
        marks_file = os.path.join(settings.home, "follow.json")
        marks = read_state(marks_file)
        marks_before = dict(marks)
        try:
            for change in changes:
                if self._must_end(settings) or self._asked > asked:
                    return False
                name, mark = make_id(change.path), make_id(VERSION, change.signature, *self._exclude)
                try:
                    if marks.get(name) != mark and any(
                        self._must_end(settings) for _ in capture.transcript(change.path)
                    ):
                        return False
                except HindbrainError:
                    raise  # The palace is at fault, so the next look tries this file again.
                except Exception as error:
                    tally.skip(change.path, describe_failure(error))
                if tally.skipped.pop(EXCLUDED, None):
                    marks[name] = mark
                self._watch.handled(change)
            return True
        finally:
            if marks != marks_before:
                write_state(marks_file, marks)
            skipped = [f"{paths[0]} was not read: {reason}." for reason, paths in tally.skipped.items()]
            for line in (skipped + tally.problems)[:_MOST_LOGGED]:
                log("follow", line)
