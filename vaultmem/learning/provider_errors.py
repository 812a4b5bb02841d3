"""Naming a provider's error as one of our failures."""

import re

from vaultmem.learning import model

# Not every refusal has a code, so it is also known by the words of DeepSeek, of other providers and of DSH.
CONTENT_REFUSAL = re.compile(
    r"content exists risk|content[ _](?:filter|policy|management)|inappropriate content"
    r"|data_?inspection|high risk|敏感|stop[ _]reason\W{1,3}refusal|model refused",
    re.IGNORECASE,
)
# DeepSeek says this with the status of any bad request.
MISSING_MODEL = re.compile(r"model not exist", re.IGNORECASE)

# DeepSeek's 400 and 422 are left to `MODEL_ERROR`: a text that is too long causes them, and a shorter is tried.
_BY_STATUS = {
    401: model.BAD_KEY,
    402: model.NO_BALANCE,
    403: model.BAD_KEY,
    404: model.NO_MODEL,
    405: model.NO_MODEL,
    408: model.OUTAGE,
    429: model.RATE_LIMIT,
}


def failure_of(status: int, body: str) -> str:
    """Name the failure that an HTTP error stands for."""
    if CONTENT_REFUSAL.search(body):
        return model.REFUSED
    if MISSING_MODEL.search(body) or status < 400:  # a redirect is not followed
        return model.NO_MODEL
    if "insufficient_quota" in body:  # OpenAI says this with the status of a rate limit
        return model.NO_BALANCE
    return _BY_STATUS.get(status, model.OUTAGE if status >= 500 else model.MODEL_ERROR)
