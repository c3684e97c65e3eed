"""Captures a running conversation within a time budget, and keeps a list of what is left to do."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from hindbrain.base.errors import HindbrainError
from hindbrain.base.files import read_state, save_state, state_path
from hindbrain.base.log import describe_failure, log
from hindbrain.base.project import is_in_any
from hindbrain.hosts import health
from hindbrain.hosts.hook_host import HookHost
from hindbrain.hosts.registry import find_hook_host
from hindbrain.operations.session import Session
from hindbrain.palace.records import make_id

if TYPE_CHECKING:
    from hindbrain.ingest.tally import Tally

# In characters. A message is stored in one step, and a longer one could outlast the hook's time.
_LONGEST_MESSAGE = 1_000_000


class LiveTranscript:
    def __init__(self, host: str, path: str, conversation: str, folder: str) -> None:
        self.host = host
        self.path = path and os.path.realpath(os.path.join(folder, path))
        self.conversation = conversation
        self.folder = folder

    @property
    def backlog_file(self) -> str:
        """The file that says that this transcript is not captured to its end."""
        return state_path("backlog", make_id(self.path) + ".json")

    def files(self) -> list[str]:
        """The transcript and those of its subagents."""
        places = (find_hook_host(self.host) or HookHost()).subagent_folders(self.path, self.conversation)
        below = (os.path.join(at, name) for place in places for at, _, names in os.walk(place) for name in names)
        return [self.path, *sorted(path for path in below if path.endswith(".jsonl"))]


def is_excluded(session: Session) -> bool:
    return is_in_any(session.folder, session.settings.exclude)


def capture(session: Session, transcript: LiveTranscript, seconds: float, is_expected: bool) -> bool:
    """Returns whether the new part holds a compaction. A failure is logged, and a later hook tries again."""
    from hindbrain.ingest.chats.injected import SUMMARIES
    from hindbrain.ingest.tally import Tally

    if is_excluded(session):
        return False
    deadline, tally = time.monotonic() + seconds, Tally()
    if not transcript.path:
        if is_expected:
            _fail(transcript, "The host named no transcript. Check that it is set to keep them.")
    elif _read(session, transcript, deadline, tally, is_expected):
        catch_up(session, deadline - time.monotonic())
    return SUMMARIES in tally.left_out


def put_off(transcript: LiveTranscript, reason: str) -> None:
    """For a hook that cannot begin: shows capture as failing, and leaves the transcript to a later hook."""
    _remember(transcript)
    health.note_failure(transcript.host, reason)


def catch_up(session: Session, seconds: float) -> None:
    """Go on with transcripts whose own hooks failed or ran out of time, and with an index that an upgrade reset."""
    deadline = time.monotonic() + seconds
    _read_backlog(session, deadline)
    # A palace that cannot be opened is reported by whatever the hook does next.
    with suppress(HindbrainError):
        session.palace.finish_index(deadline)


def _read_backlog(session: Session, deadline: float) -> None:
    try:
        names = sorted(name for name in os.listdir(state_path("backlog")) if name.endswith(".json"))
    except OSError:
        return
    for name in names:
        from hindbrain.ingest.tally import Tally

        saved = read_state(state_path("backlog", name))
        transcript = LiveTranscript(*(str(saved.get(key, "")) for key in ("host", "path", "conversation", "folder")))
        if not os.path.isfile(transcript.path) or is_in_any(transcript.folder, session.settings.exclude):
            _remove(state_path("backlog", name))
        elif time.monotonic() > deadline or not _read(session, transcript, deadline, Tally(), is_expected=False):
            return


def _read(session: Session, transcript: LiveTranscript, deadline: float, tally: "Tally", is_expected: bool) -> bool:
    """Whether it got to the end."""
    from hindbrain.ingest.chats.capture import EXCLUDED, Capture, CaptureOptions

    # Written first, so that a later hook goes on even if the host kills this process.
    _remember(transcript)
    try:
        options = CaptureOptions(folder=transcript.folder, exclude=session.settings.exclude, longest=_LONGEST_MESSAGE)
        filing = Capture(session.store, session.writer, tally, options)
        is_whole = all(time.monotonic() < deadline for path in transcript.files() for _ in filing.transcript(path))
    except Exception as error:
        _fail(transcript, describe_failure(error))
        return False
    if is_whole:
        _remove(transcript.backlog_file)
    for problem in tally.problems[:3]:
        log(f"hook {transcript.host}", problem)
    reason = next((reason for reason, paths in tally.skipped.items() if transcript.path in paths), "")
    if not reason:
        health.note_capture(transcript.host)
    elif is_expected and reason != EXCLUDED:
        _fail(transcript, f"{transcript.path} was not captured: {reason}.")
    return is_whole


def _remember(transcript: LiveTranscript) -> None:
    with suppress(OSError, HindbrainError):
        save_state(transcript.backlog_file, vars(transcript))


def _fail(transcript: LiveTranscript, reason: str) -> None:
    log(f"hook {transcript.host}", reason)
    health.note_failure(transcript.host, reason)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
