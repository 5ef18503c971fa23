"""The one HTTP client: bounded retries, timeouts, verified TLS, and errors that name the cure."""

import os
import random
import ssl
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from time import sleep
from typing import Any, Self

import httpx

from lineagekit.export.escaping import one_line
from lineagekit.model.errors import LineageError
from lineagekit.model.names import without_secrets

TOKEN_VARIABLE = "LINEAGEKIT_TOKEN"
DEFAULT_TIMEOUT = 30.0
MOST_TRIES = 8
MOST_TRIES_UNANSWERED = 3
LONGEST_PAUSE = 120.0

_BUSY = (408, 429, 502, 503, 504)
_FIRST_PAUSE = 0.25
_LONGEST_QUOTE = 300
_SHORTEST_SECRET = 8
NOT_ALLOWED = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_IMPLEMENTED)
"""The statuses with which a server says that it will never do this for us."""


class RefusedError(LineageError):
    """The server turned one request down; others may still succeed."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class HttpClient:
    """Sends JSON to the server at `url`, from any number of threads.

    The token, by default that in `LINEAGEKIT_TOKEN`, goes to that server alone: no redirect is followed.
    `product` and `example` word the cure for a wrong URL. `tls` takes the place of `ca_file`.
    """

    def __init__(
        self,
        url: str,
        *,
        product: str,
        example: str,
        token: str | None = None,
        ca_file: str | Path | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        headers: Mapping[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._url_cure = f"Give the address of {product}, such as {example}."
        self.url = _checked_url(url, self._url_cure)
        self._token = _checked_token(os.environ.get(TOKEN_VARIABLE, "") if token is None else token)
        self._timeout = timeout
        self._secrets = [value for value in (headers or {}).values() if len(value) >= _SHORTEST_SECRET]
        sent = httpx.Headers({"Accept": "application/json", "User-Agent": "lineagekit"})
        if self._token:
            sent["Authorization"] = f"Bearer {self._token}"
            self._secrets.append(self._token)
        sent.update(headers)
        self._client = httpx.Client(headers=sent, timeout=timeout, verify=tls or _trust(self.url, ca_file))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, params: Mapping[str, str | int] | None = None) -> Any:
        """The JSON at `path`, or None for a 404."""
        try:
            return self.send("GET", path, params=params)
        except RefusedError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        params: Mapping[str, str | int] | None = None,
        content_type: str = "application/json",
        took_effect: Callable[[], object] | None = None,
    ) -> Any:
        """The answer's JSON, or None if it has none. A `body` of bytes is sent as it is.

        A request that must not happen twice gives `took_effect`, which is asked before each retry:
        if it returns something true, that is the answer.
        """
        request = self._client.build_request(
            method,
            self.url + path,
            params=params,
            headers=None if body is None else {"Content-Type": content_type},
            content=body if isinstance(body, bytes) else None,
            json=None if isinstance(body, bytes) else body,
        )
        tries = unanswered = 0
        while True:
            tries += 1
            try:
                response = self._client.send(request, follow_redirects=False)
            except httpx.RequestError as error:
                unanswered += 1
                if unanswered == MOST_TRIES_UNANSWERED or _tls_error(error):
                    raise LineageError(self._hidden(self._silence(error))) from None
                sleep(_backoff(tries))
            else:
                if response.status_code not in _BUSY:
                    return self._answer(response)
                sleep(self._pause(response, tries))
            if took_effect and (found := took_effect()):
                return found

    def wrong_url(self, cause: str) -> LineageError:
        return LineageError(f"{self.url} {cause}. {self._url_cure}")

    def _pause(self, response: httpx.Response, tries: int) -> float:
        asked = _retry_after(response)
        if asked > LONGEST_PAUSE:
            cause = f"and asks for a pause of {asked:.0f} s"
        elif tries >= MOST_TRIES:
            cause = f"on the last of {tries} tries"
        else:
            return max(asked, _backoff(tries))
        raise LineageError(
            f"{self.url} answered {self._status(response)} {cause}. Run the command again later."
        )

    def _answer(self, response: httpx.Response) -> Any:
        if response.is_redirect:
            target = self._hidden(without_secrets(response.headers.get("Location", "").partition("?")[0]))
            raise self.wrong_url(f"redirects to {target}, and a token is never sent across a redirect")
        if not response.is_success:
            raise self._refusal(response)
        if _is_html(response):
            raise self.wrong_url("answered with a web page, not JSON: it may be the UI or a login page")
        return _json(response)

    def _refusal(self, response: httpx.Response) -> LineageError:
        status, request = response.status_code, response.request
        said = f"{self.url} answered {self._status(response)} to {request.method} {request.url.path}."
        if status == HTTPStatus.UNAUTHORIZED:
            cause = "The token is wrong or has expired" if self._token else "No token was sent"
            return LineageError(f"{said} {cause}: put a valid one in {TOKEN_VARIABLE}.")
        if status == HTTPStatus.FORBIDDEN:
            said += f" Grant that permission to the owner of the token in {TOKEN_VARIABLE}, or use another."
        elif status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            said += " See the server's log."
        return RefusedError(said, status)

    def _status(self, response: httpx.Response) -> str:
        """`403 (the server's own words)`."""
        found = None if _is_html(response) else _json(response) or response.text
        if isinstance(found, dict):
            found = found.get("message") or found.get("detail") or found
        words = one_line(self._hidden(str(found or response.reason_phrase)))
        printable = "".join(filter(str.isprintable, words[:_LONGEST_QUOTE])).strip()
        return f"{response.status_code} ({printable})" if printable else str(response.status_code)

    def _silence(self, error: httpx.RequestError) -> str:
        match _tls_error(error):
            case ssl.SSLCertVerificationError(verify_message=reason):
                return (
                    f"The certificate of {self.url} is not trusted ({reason}). "
                    "If a private CA signed it, give that CA's PEM file with --ca-file."
                )
            case ssl.SSLError(reason=reason):
                return (
                    f"TLS with {self.url} failed ({reason}). If the server speaks plain HTTP, write http://."
                )
        if isinstance(error, httpx.TimeoutException):
            return f"{self.url} gave no answer in {self._timeout:g} s. Check the server, or raise --timeout."
        return f"{self.url} cannot be reached ({error}). Check that it is running. {self._url_cure}"

    def _hidden(self, text: str) -> str:
        """`text` from a server, which may quote the request's headers."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def _checked_url(url: str, cure: str) -> str:
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    # The URL is not quoted: a malformed one may hold a password where it cannot be told from the rest.
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise LineageError(f"The URL must be http:// or https://, a host and perhaps a port and path. {cure}")
    if parsed.userinfo or parsed.query:
        raise LineageError(f"The URL may hold no user, password or query. Put the token in {TOKEN_VARIABLE}.")
    return str(parsed.copy_with(fragment=None)).rstrip("/")


def _checked_token(token: str) -> str:
    token = token.strip().removeprefix("Bearer ").strip()
    if not (token.isascii() and token.isprintable()):
        raise LineageError(
            f"The token holds a line break or a non-ASCII character. Set {TOKEN_VARIABLE} again."
        )
    return token


def _trust(url: str, ca_file: str | Path | None) -> ssl.SSLContext | bool:
    if ca_file is None:
        # Loading the public CAs takes longer than a small push, so for plain HTTP none is loaded.
        return url.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        cause = (
            "holds no certificate" if isinstance(error, ssl.SSLError) else f"cannot be read: {error.strerror}"
        )
        raise LineageError(f"{ca_file} {cause}. Give the CA's certificate as a PEM file.") from error


def _tls_error(error: httpx.RequestError) -> ssl.SSLError | None:
    """The TLS failure behind `error` that a retry cannot fix, if any."""
    if not isinstance(error, httpx.ConnectError):
        return None
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    return None if isinstance(cause, ssl.SSLEOFError) else cause


def _backoff(tries: int) -> float:
    # Jitter keeps the threads of a push from coming back all at once.
    return _FIRST_PAUSE * 2.0 ** (tries - 1) * random.uniform(0.5, 1)


def _retry_after(response: httpx.Response) -> float:
    """The seconds that the server asks for, as a number or as a date; 0 if it asks for none."""
    asked = response.headers.get("Retry-After", "").strip()
    try:
        if asked.replace(".", "", 1).isdecimal():
            return float(asked)
        return (parsedate_to_datetime(asked).replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds()
    except ValueError:
        return 0.0


def _is_html(response: httpx.Response) -> bool:
    return response.content.lstrip()[:1] == b"<"


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None
