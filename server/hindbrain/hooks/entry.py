"""What a launcher runs: `main()` with a host and an event as arguments. It always exits 0 with one JSON object."""

import _thread
import gc
import json
import os
import sys
import time

from hindbrain.version import VERSION

# Hosts give a hook at least 10 seconds. Whatever hangs, such as a stdin that never closes, ends before that.
_LONGEST_SECONDS = 8
_STARTED = time.time() - time.process_time()


def main() -> None:
    gc.disable()  # The process ends within seconds, and looking for cycles among its imports takes milliseconds.
    try:
        _end_when_overdue()
        reply = _probe() if os.environ.get("HINDBRAIN_HOOK_PROBE") else _answer()
    except BaseException as error:
        _log_failure(error)
        reply = {}
    _finish(reply)


def _answer() -> dict[str, object]:
    raw = sys.stdin.buffer.read() if sys.stdin else b""
    from hindbrain.hooks.payload import parse_call, variable

    if variable("DISABLE_HOOK").lower() in ("1", "true", "yes", "on"):
        return {}
    call = parse_call(sys.argv[1:], raw, _STARTED)
    if call.event.moment == "after-tool":
        from hindbrain.hooks import after_tool

        return after_tool.answer(call)
    from hindbrain.hooks import moments

    return moments.answer(call)


def _probe() -> dict[str, object]:
    """For `doctor`: whether this runtime can open the palace."""
    from hindbrain.base.errors import HindbrainError
    from hindbrain.base.settings import local_settings
    from hindbrain.operations.session import Palace

    try:
        with Palace(local_settings(), patience=2, create=False) as palace:
            palace.store.index.generation()
    except HindbrainError as error:
        return {"hindbrain": VERSION, "error": str(error)}
    return {"hindbrain": VERSION}


def _end_when_overdue() -> None:
    def overdue(*ignored: object) -> None:
        _log_failure(TimeoutError(f"It was still waiting after {_LONGEST_SECONDS} seconds"))
        _finish({})

    def sleep_until_overdue() -> None:
        time.sleep(_LONGEST_SECONDS)
        overdue()

    if os.name == "posix":
        # `signal` is a wrapper around this module, and slower to import.
        signals = __import__("_signal")
        signals.signal(signals.SIGALRM, overdue)
        signals.alarm(_LONGEST_SECONDS)
    else:
        _thread.start_new_thread(sleep_until_overdue, ())


def _log_failure(error: BaseException) -> None:
    try:
        from hindbrain.base.log import describe_failure, log

        log(" ".join(["hook", *sys.argv[1:3]]), describe_failure(error))
    except Exception:
        pass  # The installation itself is broken, which `doctor` finds by running this hook.


def _finish(reply: dict[str, object]) -> None:
    try:
        # Escaped to ASCII, so that no code page can spoil it.
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(json.dumps(reply).encode() + b"\n")
    finally:
        os._exit(0)  # Python's own shutdown would add a tenth to the run.
