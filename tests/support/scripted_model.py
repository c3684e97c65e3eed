"""A model on loopback that gives queued replies over Anthropic's, Gemini's and both of OpenAI's APIs."""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "<summary>The earlier turns were about this project.</summary>"
FEW_TOKENS = 50


@dataclass
class Say:
    """Ends the turn. A high `tokens` tells the host that its context is full."""

    text: str
    tokens: int = FEW_TOKENS


@dataclass
class Call:
    """Calls a tool by its bare name, whatever prefix the host gave it."""

    tool: str
    arguments: dict = field(default_factory=dict)
    tokens: int = FEW_TOKENS


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


def _records(values):
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


class Request:
    """One request for a reply. A subclass for each API reads it and words the answer."""

    streams = True

    def __init__(self, body):
        self.body = body

    @property
    def text(self):
        """Everything that the model was shown."""
        return "\n".join(strings_in(self.body))

    def full_name(self, tool):
        """The offered name of a tool. One that is not offered keeps its own, for the host to refuse."""
        return next((name for name in self.tools if name == tool or name.endswith((f"_{tool}", f"-{tool}"))), tool)


class AnthropicRequest(Request):
    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self):
        blocks = [block for message in self.body["messages"] for block in _records(message["content"])]
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    def events(self, reply):
        if isinstance(reply, Say):
            block, ending = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": reply.text}
        else:
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": self.full_name(reply.tool), "input": {}}
            delta, ending = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
        usage = {"input_tokens": reply.tokens, "output_tokens": 1}
        head = {"type": "message", "id": _new_id("msg"), "role": "assistant", "model": self.body["model"]}
        yield {"type": "message_start", "message": {**head, "content": [], "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage}
        yield {"type": "message_stop"}


class OpenAIRequest(Request):
    @property
    def tools(self):
        """Each tool's name, with the namespace that holds it, if any."""
        namespaces = {}
        for holder in [self.body, *_records(self.body["input"])]:
            for tool in _records(holder.get("tools")):
                if tool["type"] == "namespace":
                    namespaces.update({member["name"]: tool["name"] for member in tool["tools"]})
                elif "name" in tool:
                    namespaces[tool["name"]] = None
        return namespaces

    @property
    def results(self):
        return [item["output"] for item in self.body["input"] if item.get("type") == "function_call_output"]

    def events(self, reply):
        if isinstance(reply, Say):
            content = [{"type": "output_text", "text": reply.text}]
            item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
        else:
            name = self.full_name(reply.tool)
            item = {"type": "function_call", "call_id": _new_id("call"), "name": name}
            item |= {"namespace": self.tools.get(name), "arguments": json.dumps(reply.arguments)}
        response = {"id": _new_id("resp")}
        usage = {"input_tokens": reply.tokens, "output_tokens": 1, "total_tokens": reply.tokens + 1}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {**response, "usage": usage}}


class ChatCompletionsRequest(Request):
    @property
    def tools(self):
        return [tool[tool["type"]]["name"] for tool in _records(self.body.get("tools"))]

    @property
    def results(self):
        return [message["content"] for message in self.body["messages"] if message["role"] == "tool"]

    @property
    def streams(self):
        return self.body.get("stream", False)

    def events(self, reply):
        if isinstance(reply, Say):
            message, ending = {"content": reply.text}, "stop"
        else:
            function = {"name": self.full_name(reply.tool), "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
            message, ending = {"tool_calls": [call]}, "tool_calls"
        kind, part = ("chat.completion.chunk", "delta") if self.streams else ("chat.completion", "message")
        yield {
            "id": _new_id("chatcmpl"),
            "object": kind,
            "created": 1,
            "model": self.body["model"],
            "choices": [{"index": 0, part: {"role": "assistant", **message}, "finish_reason": ending}],
            "usage": {"prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1},
        }


class GeminiRequest(Request):
    @property
    def tools(self):
        groups = self.body.get("tools", [])
        return [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])]

    @property
    def results(self):
        parts = [part for message in self.body["contents"] for part in message["parts"]]
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def events(self, reply):
        if isinstance(reply, Say):
            part = {"text": reply.text}
        else:
            part = {"functionCall": {"name": self.full_name(reply.tool), "args": reply.arguments}}
        yield {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": reply.tokens, "totalTokenCount": reply.tokens + 1},
        }


_APIS = {
    "/messages": AnthropicRequest,
    "/responses": OpenAIRequest,
    "/chat/completions": ChatCompletionsRequest,
    ":streamGenerateContent": GeminiRequest,
    ":generateContent": GeminiRequest,
}


class _Handler(BaseHTTPRequestHandler):
    """Any method but POST gets an error, so as a proxy this lets nothing out."""

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if path.endswith(("count_tokens", "countTokens")):
            self._send("application/json", json.dumps(dict.fromkeys(["input_tokens", "totalTokens"], len(raw) // 4)))
        elif api is None:
            self.send_error(404)
        else:
            request = api(json.loads(raw))
            events = list(request.events(self.server.reply_to(request)))
            if path.endswith(":generateContent") or not request.streams:
                self._send("application/json", json.dumps(events[0]))
            else:
                self._send("text/event-stream", "".join(map(_frame, events)))

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class ScriptedModel(ThreadingHTTPServer):
    """Serves inside a `with` block. `requests` holds those that offered tools, which leaves out a host's asides."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.expect([])

    def expect(self, replies):
        self.replies, self.requests = deque(replies), []

    def reply_to(self, request):
        if not request.tools:
            return Say(SUMMARY)
        self.requests.append(request)
        return self.replies.popleft() if self.replies else Say(SUMMARY)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
