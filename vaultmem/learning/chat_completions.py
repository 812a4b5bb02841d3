"""One call to an OpenAI-compatible server. A failure is returned, and holds neither the address nor the key."""

import logging
import re
import time
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import msgspec

from vaultmem.learning import provider_errors
from vaultmem.learning.model import BAD_KEY, OUTAGE, REFUSED, Reply, Request
from vaultmem.text import one_line
from vaultmem.translation import marked

CONNECT_SECONDS = 10
MAX_REPLY_BYTES = 10_000_000
_SENT_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_STREAMING_HEADER = "x-stainless-raw-response"  # the client reads it back from the request


class _Message(msgspec.Struct):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    """Ollama's name for `reasoning_content`."""


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    total_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice] = []
    usage: _Usage | None = None
    error: Any = None
    """A gateway that has already sent the status 200 reports a failure here."""


def ask(request: Request, address: str, model: str, key: str, *, uses_proxy: bool) -> Reply:
    """Send a request once. Trying again is left to the caller, which counts every call."""
    import httpx2
    import openai  # it takes most of a second

    for name in ("openai", "httpx2", "httpcore2"):
        logging.getLogger(name).setLevel(logging.WARNING)  # below that they log the address
    try:
        return _reply_in(_post(request, address, model, key, uses_proxy=uses_proxy), address, key)
    except openai.APIStatusError as error:
        return _failed(error.status_code, error.body, address, key)
    except (httpx2.InvalidURL, ImportError, ValueError):
        # The client's own words quote the proxy's address, which may have a password in it.
        return Reply(ending="error", error=marked("the address or the proxy cannot be used"), failure=OUTAGE)
    except (openai.APIConnectionError, httpx2.HTTPError, OSError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
        if isinstance(cause, httpx2.ReadTimeout | TimeoutError):
            return Reply(ending="timeout", error=f"no reply in {request.timeout_seconds:g} s")
        said = _without(f"{type(cause).__name__} {cause}", address, key)
        return Reply(ending="error", error=said, failure=OUTAGE)


def _post(request: Request, address: str, model: str, key: str, *, uses_proxy: bool) -> bytes:
    """Give the body of the server's answer. Raises `TimeoutError` when the request's time is over."""
    import openai

    deadline = time.monotonic() + request.timeout_seconds
    connection = openai.DefaultHttpxClient(
        trust_env=uses_proxy,
        follow_redirects=False,  # the text goes to the address that was named, and no other
        event_hooks={"request": [partial(_set_headers, key)]},
    )
    client = openai.OpenAI(
        base_url=address,
        api_key="set by the hook",
        http_client=connection,
        max_retries=0,
        timeout=openai.Timeout(request.timeout_seconds, connect=CONNECT_SECONDS),
    )
    call = client.chat.completions.with_streaming_response.create(
        model=model,
        messages=[{"role": "system", "content": request.system}, {"role": "user", "content": request.text}],
        stream=False,
        extra_body=options_for(request, address),
    )
    body = bytearray()
    with client, call as response:
        # A busy DeepSeek sends empty lines for minutes, so the time between two reads limits nothing.
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                break
            if time.monotonic() > deadline:
                raise TimeoutError
    return bytes(body)


def _set_headers(key: str, outgoing: Any) -> None:
    """Send our key, and none of the headers that the client makes from OPENAI_* variables."""
    for name in list(outgoing.headers):
        if name not in (*_SENT_HEADERS, _STREAMING_HEADER):
            del outgoing.headers[name]
    if key:
        outgoing.headers["Authorization"] = f"Bearer {key}"


def options_for(request: Request, address: str) -> dict[str, object]:
    """Give the limits on a reply's length and reasoning, in the server's own terms."""
    host = urlsplit(address).hostname
    length = "max_completion_tokens" if host == "api.openai.com" else "max_tokens"
    options: dict[str, object] = {length: request.max_tokens}
    if request.effort.lower() not in ("", "off", "none"):
        options["reasoning_effort"] = request.effort.lower()
    elif host == "api.deepseek.com":
        options["thinking"] = {"type": "disabled"}  # it is on unless this is sent
    return options


def _failed(status: int, error: object, address: str, key: str) -> Reply:
    """Name the failure that a server has reported."""
    failure = provider_errors.failure_of(status, str(error))
    # The answer to a bad key quotes a part of it.
    said = "" if failure == BAD_KEY else _without(_message_of(error), address, key)
    return Reply(ending="error", error=f"HTTP {status} {said}".strip(), failure=failure)


def _reply_in(body: bytes, address: str, key: str) -> Reply:
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        match completion.error:
            case {"code": int(status)} if 400 <= status < 600:
                return _failed(status, completion.error, address, key)
        choice = completion.choices[0]
    except (msgspec.DecodeError, UnicodeDecodeError, IndexError):
        # A network's sign-in page, or a server that gave up waiting: the text is not at fault.
        return Reply(ending="error", error=marked("the answer is not a chat completion"), failure=OUTAGE)
    tokens = (completion.usage and completion.usage.total_tokens) or 0
    failure = {"content_filter": REFUSED, "insufficient_system_resource": OUTAGE, "aborted": OUTAGE}.get(
        choice.finish_reason or ""
    )
    if failure:
        return Reply(ending="error", tokens=tokens, error=choice.finish_reason or "", failure=failure)
    reasoning = choice.message.reasoning_content or choice.message.reasoning or ""
    return Reply(
        text=choice.message.content or "",
        ending="max-tokens" if choice.finish_reason == "length" else "stop",
        reasoned=bool(reasoning),
        tokens=max(tokens, 0),
        reasoning_characters=len(reasoning),
    )


def _message_of(body: object) -> str:
    if isinstance(body, dict):
        return str(body.get("message") or body.get("detail") or body)
    return str(body or "")


def _without(text: str, address: str, key: str) -> str:
    """Take the key and the address out of what a server or the client said."""
    parts = urlsplit(address)
    for secret in (key, address, parts.netloc, parts.hostname, parts.path.removesuffix("/v1")):
        if secret:
            text = re.sub(re.escape(secret), "…", text, flags=re.IGNORECASE)
    return one_line(text)
