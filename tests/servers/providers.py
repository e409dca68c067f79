"""A server on loopback that speaks Anthropic's and OpenAI's protocols, and enforces their rules.

Anthropic's are those of platform.claude.com/docs/en/build-with-claude/preserved-thinking: a
thinking block is valid only while the system prompt, the tools and all earlier messages are
unchanged, cache markers apart. Thinking may be left out from the start of a history, but not from
between two blocks, and may not be put back. Both want a tool's result right after its call.
"""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise

CLAUDE, GPT = "claude-sonnet-5-5", "gpt-4o-mini"


class RefusedError(Exception):
    pass


def calls(tool, saying="", **arguments):
    """A step of `Providers.script`. Any other step is the text of an answer."""
    return {"tool": tool, "arguments": arguments, "text": saying}


class Providers(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.bodies, self.numbers = [], [], count()

    @property
    def prompts(self):
        """Each accepted request as the parts that a prompt cache compares, in order."""
        return [parts(body) for body in self.bodies]

    @property
    def changes(self):
        """The numbers of the requests that do not begin with the one before."""
        pairs = enumerate(pairwise(self.prompts), 1)
        return [number for number, (old, new) in pairs if new[: len(old)] != old]

    @property
    def last(self):
        return json.dumps(self.bodies[-1], ensure_ascii=False)

    @property
    def thoughts(self):
        """How many thinking blocks the last request sent back."""
        return self.last.count('"signature"')


@contextmanager
def running():
    with Providers() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def blocks_of(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    return [{k: v for k, v in b.items() if k != "cache_control" and v is not None} for b in blocks]


def parts(body, end=None, thinking=True):
    if "input" in body:
        return [body.get("tools"), body.get("instructions"), *body["input"]]
    found = [body.get("tools"), blocks_of(body.get("system"))]
    for message in body["messages"][:end]:
        blocks = [b for b in blocks_of(message["content"]) if thinking or b["type"] != "thinking"]
        found += [(message["role"], part) for part in [*blocks, *message.get("tool_calls", [])]]
    return found


def prefix_digest(body, end):
    data = json.dumps(parts(body, end, thinking=False), sort_keys=True)
    return hashlib.sha256(data.encode()).hexdigest()[:16]


def check_anthropic(body):
    """Returns the number of the last thinking block, to which the next one is bound."""
    previous, awaited = None, []
    for at, message in enumerate(body["messages"]):
        blocks = blocks_of(message["content"])
        if not blocks:
            raise RefusedError(f"messages.{at}: all messages must have non-empty content.")
        if [block.get("tool_use_id") for block in blocks[: len(awaited)]] != awaited:
            raise RefusedError(f"messages.{at}: `tool_result` blocks must come first.")
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in (block for block in blocks if block["type"] == "thinking"):
            number, follows, digest = block["signature"].split(".")
            is_whole = block["thinking"] == f"Thought {number}" and previous in (None, follows)
            if not is_whole or digest != prefix_digest(body, at):
                raise RefusedError(
                    f"messages.{at}: The block is bound to a different conversation."
                )
            previous = number
    return previous


def check_openai(body):
    awaited = set()
    for message in body["messages"]:
        if message["role"] == "tool" and message["tool_call_id"] in awaited:
            awaited.remove(message["tool_call_id"])
        elif awaited or message["role"] == "tool":
            raise RefusedError("Each of 'tool_calls' must be followed by its tool message.")
        else:
            awaited = {call["id"] for call in message.get("tool_calls", [])}


def check_responses(body):
    items = body["input"]
    called, answered = (
        {item["call_id"] for item in items if item.get("type") == kind}
        for kind in ("function_call", "function_call_output")
    )
    if called != answered and not body.keys() & {"previous_response_id", "conversation"}:
        raise RefusedError("No tool output found for a function call.")
    if not {item.get("role") for item in items} <= {None, "user", "assistant"}:
        raise RefusedError("These tests send no other role among their items.")


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_anthropic = "/messages" in self.path
        check = check_responses if "input" in body else check_openai
        try:
            previous = check_anthropic(body) if is_anthropic else check(body)
        except RefusedError as refusal:
            error = {"type": "invalid_request_error", "message": str(refusal)}
            self.reply(400, json.dumps({"type": "error", "error": error}))
            return
        self.server.bodies.append(body)
        number, script = next(self.server.numbers), self.server.script
        step = script.pop(0) if script else f"Answer number {number}."
        step = {"text": step} if isinstance(step, str) else step
        if is_anthropic:
            self.answer_as_anthropic(body, step, number, previous)
        elif "input" in body:
            self.answer_as_responses(body, step, number)
        else:
            self.answer_as_openai(body, step, number)

    def answer_as_anthropic(self, body, step, number, previous):
        signature = f"{number}.{previous}.{prefix_digest(body, None)}"
        content = [{"type": "thinking", "thinking": f"Thought {number}", "signature": signature}]
        content += [{"type": "text", "text": step["text"]}] if step["text"] else []
        if "tool" in step:
            use = {"id": f"toolu_{number}", "name": step["tool"], "input": step["arguments"]}
            content.append({"type": "tool_use", **use})
        usage = {"input_tokens": 1, "output_tokens": 1}
        stop = {"stop_reason": "tool_use" if "tool" in step else "end_turn"}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "usage": usage}
        message["model"] = body["model"]
        if not body.get("stream"):
            self.reply(200, json.dumps({**message, **stop, "content": content}))
            return
        events = [{"type": "message_start", "message": {**message, "content": []}}]
        events += [event for pair in enumerate(content) for event in block_events(*pair)]
        events += [
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]
        self.stream(events)

    def answer_as_responses(self, body, step, number):
        output = [{"type": "reasoning", "id": f"rs_{number}", "summary": []}]
        if step["text"]:
            content = [{"type": "output_text", "text": step["text"], "annotations": []}]
            said = {"id": f"msg_{number}", "role": "assistant", "content": content}
            output.append({"type": "message", "status": "completed", **said})
        if "tool" in step:
            call = {"name": step["tool"], "arguments": json.dumps(step["arguments"])}
            output.append({"type": "function_call", "call_id": f"call_{number}", **call})
        response = {"id": f"resp_{number}", "model": body["model"], "output": output}
        response |= {"object": "response", "status": "completed", "created_at": 0}
        if not body.get("stream"):
            self.reply(200, json.dumps(response))
            return
        delta = {"type": "response.output_text.delta", "delta": step["text"]}
        self.stream([delta, {"type": "response.completed", "response": response}])

    def answer_as_openai(self, body, step, number):
        message = {"role": "assistant", "content": step["text"] or None}
        if "tool" in step:
            function = {"name": step["tool"], "arguments": json.dumps(step["arguments"])}
            call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
            message["tool_calls"] = [call]
        field = "delta" if body.get("stream") else "message"
        choices = [{"index": 0, field: message, "finish_reason": "stop"}]
        completion = {"id": f"chatcmpl-{number}", "object": "chat.completion", "created": 1}
        data = json.dumps({**completion, "model": body["model"], "choices": choices})
        if body.get("stream"):
            self.reply(200, f"data: {data}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            self.reply(200, data)

    def stream(self, events):
        stream = "".join(f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in events)
        self.reply(200, stream, "text/event-stream")

    def reply(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


def block_events(index, block):
    if block["type"] == "tool_use":
        empty = {**block, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    else:
        fields = [name for name in block if name != "type"]
        empty = {**block, **dict.fromkeys(fields, "")}
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in fields]
    yield {"type": "content_block_start", "index": index, "content_block": empty}
    yield from ({"type": "content_block_delta", "index": index, "delta": one} for one in deltas)
    yield {"type": "content_block_stop", "index": index}
