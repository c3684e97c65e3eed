"""VS Code Copilot: a list of requests with their responses, as one JSON document or as a log of changes to it."""

from collections.abc import Iterable, Iterator
from typing import Any

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import Record, blocks_field, detail, guarded, nested, placed, text_field
from hindbrain.ingest.chats.json_items import read_items
from hindbrain.ingest.chats.json_lines import TOP, scan
from hindbrain.ingest.chats.reader import BaseReader, digest
from hindbrain.ingest.chats.tool_text import parsed_arguments, with_exit_code
from hindbrain.ingest.chats.vscode_workspace import HOST, folder_of, path_of
from hindbrain.ingest.events import Event, LeftOut, Origin, Problem, Unfinished
from hindbrain.palace.tool_calls import Outcome

_STILL_ANSWERING = (0, 4)  # Values of `modelState`: pending, and waiting for the user.
_INITIAL, _SET, _PUSH, _DELETE = range(4)  # The kinds of change in a log.
_TOOL = "toolInvocationSerialized"


def recognises(file: ChatFile) -> bool:
    mark = r'"(?:responderUsername|creationDate|initialLocation)"\s*:|"requestId"\s*:\s*"request_'
    return file.is_json_with(r"^\{", r'"requests"\s*:\s*\[', mark)


def read(file: ChatFile) -> Iterator[Event]:
    is_log = file.is_json_with(r'^\{\s*"kind"\s*:\s*0\s*,\s*"v"\s*:')
    return _read_log(file) if is_log else _read_document(file)


def _read_document(file: ChatFile) -> Iterator[Event]:
    session: Record = {}
    reader = Reader(file.path)
    # The session's id comes after its requests. The second pass reports any fault.
    for _ in read_items(file.stream, "request", reader.survey, "requests", session):
        pass
    reader.begin(session)
    yield from read_items(file.stream, "request", reader.read, "requests")


def _read_log(file: ChatFile) -> Iterator[Event]:
    """The log is replayed whole, since a save may mark a response as complete before it adds the last part."""
    session: Record = {}
    end = TOP
    for scanned in scan(file.stream):
        line, end, change, problem = scanned
        if problem := (_apply(session, change) if change is not None else "") or problem:
            yield Problem(f"line {line}", problem)
    is_cut_short = end.offset < file.stream.seek(0, 2)
    yield from guarded(_requests(session, file.path))
    if is_cut_short:
        yield Unfinished(f"line {end.lines + 1}", "the line is half written")


def _requests(session: Record, path: str) -> Iterator[Event]:
    reader = Reader(path)
    requests = session.get("requests", [])
    for request in requests:
        reader.survey(request if isinstance(request, dict) else {})
    reader.begin(session)
    for number, request in enumerate(requests, 1):
        yield from placed(guarded(reader.read(request)), f"request {number}")


def _apply(session: Record, change: Record) -> str:
    """Returns the problem, if there is one."""
    kind = change.get("kind")
    if kind not in (_INITIAL, _SET, _PUSH, _DELETE):
        return "a change of an unknown kind"
    try:
        if kind == _INITIAL:
            session.update(change["v"])
        elif change["k"][0] in ("requests", "sessionId", "customTitle"):
            _change(session, change)
    except (LookupError, TypeError, AttributeError, ValueError):
        return "a change that does not fit the session"
    return ""


def _change(session: Record, change: Record) -> None:
    *steps, last = change["k"]
    parent: Any = session
    for step in steps:
        parent = parent[step]
    if change["kind"] == _PUSH:
        items = parent.setdefault(last, []) if isinstance(parent, dict) else parent[last]
        items[change.get("i", len(items)) :] = change.get("v") or []
    else:
        parent[last] = change.get("v")


class Reader(BaseReader):
    """Call `survey` with every request, then `begin` with the session, and then `read` with every request."""

    def __init__(self, path: str) -> None:
        super().__init__(path, {})
        self._folder = folder_of(path)
        self._session_id = ""
        self._created_at: str | None = None
        self._title = ""
        self._unread = 0

    def survey(self, request: Record) -> Iterable[Event]:
        """An exported or moved session has its id and folder only inside its requests."""
        self._unread += 1
        self._session_id = self._session_id or detail(request, "result", "metadata", "sessionId")
        places = [nested(request, "result", "metadata", "cacheKey")]
        places += [part.get("baseUri") for part in _objects(request.get("response"))]
        self._folder = self._folder or next(filter(None, map(path_of, places)), "")
        return ()

    def begin(self, session: Record) -> None:
        conversation = detail(session, "sessionId") or self._session_id or self.origin.conversation
        self.origin = Origin(HOST, conversation, cwd=self._folder)
        self._created_at = stamp_of(session.get("creationDate"))
        self._title = detail(session, "customTitle") or detail(session, "computedTitle")

    def read(self, record: Record) -> Iterator[Event]:
        self._unread -= 1
        message = record.get("message")
        prompt = text_field(message, "text") if isinstance(message, dict) else text_field(record, "message")
        key = detail(record, "requestId") or digest(prompt)
        self.said_at = stamp_of(record.get("timestamp")) or self._created_at
        yield from self.title("" if self._unread else self._title)
        if record.get("confirmation") or record.get("isSystemInitiated"):
            yield LeftOut(injected.BOILERPLATE)
        else:
            yield from self.message(key, "user", prompt)
        if not record.get("response"):
            return
        parts = blocks_field(record, "response")
        if not self._unread and _is_being_answered(record):
            yield LeftOut(injected.UNFINISHED)  # A stored message is never replaced, so half of one must wait.
            return
        yield from (LeftOut(injected.REASONING) for part in parts if part.get("kind") == "thinking")
        rounds = _objects(nested(record, "result", "metadata", "toolCallRounds"))
        was_stopped = record.get("isCanceled") or nested(record, "result", "errorDetails")
        # Rounds hold each call's arguments and output, but lack the end of a reply that was stopped.
        if any(one.get("response") for one in rounds) and not was_stopped:
            yield from self._rounds(key, rounds, nested(record, "result", "metadata", "toolCallResults"), parts)
        else:
            yield from self._shown(key, parts)

    def _rounds(self, key: str, rounds: list[Record], results: Any, parts: list[Record]) -> Iterator[Event]:
        terminals = [part for part in parts if _command(part)]
        for number, one in enumerate(rounds):
            yield from self.message(f"{key}:{number}", "assistant", detail(one, "response"))
            for call in _objects(one.get("toolCalls")):
                name, tool = f"{key}:{text_field(call, 'id')}", text_field(call, "name")
                arguments = parsed_arguments(call.get("arguments"))
                yield from self.call(name, tool, arguments)
                if (result := nested(results, call["id"])) is None:
                    continue
                output = "\n".join(_rendered(item.get("value")) for item in _objects(nested(result, "content")))
                if tool == "run_in_terminal":
                    code = _take_exit_code(terminals, detail(arguments, "command"))
                    yield from self.result(name, *with_exit_code(output, code))
                else:
                    yield from self.result(name, output, "failed" if output.startswith("ERROR") else "ok")

    def _shown(self, key: str, parts: list[Record]) -> Iterator[Event]:
        text = ""
        for number, part in enumerate(parts):
            if part.get("kind") == _TOOL:
                yield from self._say(f"{key}:{number}", text)
                yield from self._shown_call(f"{key}:{text_field(part, 'toolCallId')}", part)
                text = ""
            elif "kind" not in part and "value" not in part and "text" not in part:
                yield Problem("", "a part of the response has an unknown shape")
            else:
                text += _shown_text(part)
        yield from self._say(f"{key}:{len(parts)}", text)

    def _say(self, key: str, text: str) -> Iterator[Event]:
        # An edit is shown as an empty code block.
        for fence in ("````", "```"):
            text = text.replace(f"\n{fence}\n\n{fence}\n", "\n")
        return self.message(key, "assistant", text.strip())

    def _shown_call(self, key: str, part: Record) -> Iterator[Event]:
        if command := _command(part):
            yield from self.call(key, "run_in_terminal", {"command": command})
            output = detail(part, "toolSpecificData", "terminalCommandOutput", "text")
            yield from self.result(key, *with_exit_code(output, _exit_code(part)))
            return
        title = detail(part, "invocationMessage") or detail(part, "invocationMessage", "value")
        arguments = parsed_arguments(detail(part, "resultDetails", "input")) or title
        yield from self.call(key, text_field(part, "toolId"), arguments)
        outcome: Outcome = "failed" if nested(part, "resultDetails", "isError") else "unknown"
        outputs = [item for item in _objects(nested(part, "resultDetails", "output")) if item.get("isText")]
        output = "\n".join(detail(item, "value") for item in outputs) or detail(part, "pastTenseMessage", "value")
        yield from self.result(key, output, outcome)


def _objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_being_answered(request: Record) -> bool:
    if "modelState" in request:
        return nested(request, "modelState", "value") in _STILL_ANSWERING
    return "result" not in request and not request.get("isCanceled")


def _command(part: Record) -> str:
    return detail(part, "toolSpecificData", "commandLine", "original") or detail(part, "toolSpecificData", "command")


def _exit_code(part: Record) -> object:
    return nested(part, "toolSpecificData", "terminalCommandState", "exitCode")


def _take_exit_code(terminals: list[Record], command: str) -> object:
    """A shown call has another id than the model's call, so the two are paired by command, in order."""
    at = next((at for at, part in enumerate(terminals) if _command(part) == command), None)
    return None if at is None else _exit_code(terminals.pop(at))


def _shown_text(part: Record) -> str:
    if part.get("kind") == "inlineReference":
        target = part.get("inlineReference")
        path = path_of(nested(target, "uri") or target)
        return detail(part, "name") or detail(target, "name") or path.rpartition("/")[2]
    if part.get("kind") in ("markdownContent", "markdownVuln"):
        return detail(part, "content", "value")
    return "" if "kind" in part else detail(part, "value") or detail(part, "text")


def _rendered(node: Any) -> str:
    """A tool's output is text, or a tree of prompt elements with text at its leaves."""
    pieces: list[str] = []
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if text := node if isinstance(node, str) else detail(node, "text"):
            starts_line = nested(node, "lineBreakBefore") and pieces and not pieces[-1].endswith("\n")
            pieces.append("\n" + text if starts_line else text)
        elif isinstance(node, dict):
            waiting += [node.get("node"), *reversed(_objects(node.get("children")))]
    return "".join(pieces)
