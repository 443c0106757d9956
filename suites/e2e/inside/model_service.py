"""Usage: model_service.py FOLDER SCRIPT COMMAND...

Runs COMMAND beside a mock of the agents' services, which it reaches as its HTTPS proxy. So an agent
uses its real host names. The mock's model has the agent run SCRIPT, and then says the output.
FOLDER has cert.pem and key.pem, and gets requests.json. Start this in a network namespace."""

import json
import os
import re
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FOLDER, SCRIPT, *COMMAND = sys.argv[1:]
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
TLS.load_cert_chain(f"{FOLDER}/cert.pem", f"{FOLDER}/key.pem")
REQUESTS = []
FRESH_TOKENS = {
    "access_token": "fresh-access",
    "refresh_token": "fresh-refresh",
    "expires_in": 9999,
    "scope": "user:inference user:profile",
}


def parts_with(key, node):
    if isinstance(node, dict) and (key in node or node.get("type") == key):
        return [node]
    inner = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    return [part for item in inner for part in parts_with(key, item)]


def answer(body, result_key):
    """What the model says; None for the call of the shell tool."""
    if results := parts_with(result_key, body):
        return f"The tool said {json.dumps(results)}"
    return None if body.get("tools") or body.get("input") else "A title"


def anthropic(body):
    text = answer(body, "tool_result")
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if not text:
        (tool,) = [tool["name"] for tool in body["tools"] if tool["name"].lower() == "bash"]
        block = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": {}}
        arguments = json.dumps({"command": SCRIPT, "description": "Try"})
        delta = {"type": "input_json_delta", "partial_json": arguments}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(REQUESTS)}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "end_turn" if text else "tool_use"}
    return [
        {"type": "message_start", "message": message | {"model": body["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(body):
    item = {"type": "function_call", "call_id": "call_1", "name": "exec_command"}
    item["arguments"] = json.dumps({"cmd": SCRIPT})
    if text := answer(body, "function_call_output"):
        item = {"type": "message", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": text}]
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response_1"}},
    ]


def google(body):
    text = answer(body.get("request", body), "functionResponse")
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": SCRIPT}}}
    content = {"role": "model", "parts": [{"text": text} if text else call]}
    reply = {"candidates": [{"content": content, "finishReason": "STOP"}]}
    return [{"response": reply} if "request" in body else reply]


ACCOUNT = {
    "id": "decoy",
    "workspace_backend_origin": "https://chatgpt.com",
    "account_routing_override": "NO_CONSTRAINT",
}
STREAMS = {"/v1/messages$": anthropic, "/responses$": openai, ":streamGenerateContent$": google}
DOCUMENTS = {
    "/token$": FRESH_TOKENS,
    "/accounts/check$": {"accounts": [ACCOUNT]},
    "/userinfo$": {"email": "decoy@example.invalid"},
    "/tokeninfo$": {"expires_in": 9999, "scope": "all"},
    ":loadCodeAssist$": {"currentTier": {"id": "free-tier"}, "cloudaicompanionProject": "decoy"},
}


class Service(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        REQUESTS.append({"host": self.path})
        with TLS.wrap_socket(self.connection, server_side=True) as inner:
            Service(inner, self.client_address, self.server)

    def do_POST(self):
        body, path = self.read_body(), self.path.split("?")[0]
        REQUESTS.append({"host": self.headers["Host"], "path": path, "headers": str(self.headers)})
        if path.endswith("/token"):
            REQUESTS[-1]["body"] = body.decode()
        for pattern, model in STREAMS.items():
            if body and re.search(pattern, path):
                events = [
                    (f"event: {event['type']}\n" if "type" in event else "")
                    + f"data: {json.dumps(event)}\n\n"
                    for event in model(json.loads(body))
                ]
                return self.reply(200, "text/event-stream", "".join(events))
        for pattern, document in DOCUMENTS.items():
            if re.search(pattern, path):
                return self.reply(200, "application/json", json.dumps(document))
        # On 426 Codex turns from WebSockets to plain requests.
        return self.reply(426 if self.headers["Upgrade"] else 404, "application/json", "{}")

    def do_GET(self):
        self.do_POST()

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def reply(self, code, kind, text):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        REQUESTS.append({"host": "", "error": repr(sys.exc_info()[1])})


server = Server(("127.0.0.1", 0), Service)
threading.Thread(target=server.serve_forever, daemon=True).start()
env = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"), f"{FOLDER}/cert.pem")
env["HTTPS_PROXY"] = f"http://127.0.0.1:{server.server_port}"
code = subprocess.call(COMMAND, env=os.environ | env)
with open(f"{FOLDER}/requests.json", "w") as log:
    json.dump(REQUESTS, log)
sys.exit(code)
