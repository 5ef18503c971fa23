import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from lineagekit import LineageError
from lineagekit.export.catalogs.http import HttpClient
from tests.support.servers.web import LocalServer, self_signed

TOKEN = "very-secret"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    made = []
    monkeypatch.setattr("lineagekit.export.catalogs.http.sleep", made.append)
    monkeypatch.setenv("LINEAGEKIT_TOKEN", TOKEN)
    return made


def get(url, **options):
    with HttpClient(url, product="the thing", example="https://example.com/api", **options) as client:
        return client.get("/x")


def failure(url, **options):
    with pytest.raises(LineageError) as raised:
        get(url, **options)
    assert TOKEN not in str(raised.value)
    return str(raised.value)


def answering(*answers):
    """A server that gives these answers in turn, and then the last for good."""
    waiting = list(answers)
    return LocalServer(lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0])


@pytest.mark.parametrize("typed", [TOKEN, f" {TOKEN}\r\n", f"Bearer {TOKEN}"])
def test_the_token_as_people_paste_it(monkeypatch, typed):
    monkeypatch.setenv("LINEAGEKIT_TOKEN", typed)
    with answering((200, {"a": 1})) as server:
        assert get(f" {server.url}/api/ ") == {"a": 1}
    (request,) = server.received
    assert (request.path, request.headers["Authorization"]) == ("/api/x", f"Bearer {TOKEN}")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (
            (401, {"message": f"Bad token {TOKEN}"}),
            "wrong or has expired: put a valid one in LINEAGEKIT_TOKEN",
        ),
        ((403, {"message": "not allowed [EditLineage]"}), "(not allowed [EditLineage]) to GET /x. Grant"),
        ((200, "\n<!doctype html>"), "a web page, not JSON"),
        ((500, "<html>Trace</html>"), "500 (Internal Server Error)"),
        ((400, {"detail": "a\n\x1b[2Jb" + "c" * 9000}), "400 (a [2Jbcc"),
        ((429, {}, {"Retry-After": "3600"}), "asks for a pause of 3600 s"),
    ],
)
def test_a_refusal_names_the_cause_at_once(answer, words):
    with answering(answer) as server:
        message = failure(server.url)
    assert words in message and len(message) < 600 and len(server.received) == 1


def test_no_token():
    with answering((401, {})) as server:
        assert "No token was sent" in failure(server.url, token="")
    assert "Authorization" not in server.received[0].headers


def test_a_token_that_no_header_can_hold():
    with answering((200, {})) as server:
        assert "line break" in failure(server.url, token=f"{TOKEN}\nmore")


def test_no_redirect_is_followed():
    with (
        answering((200, {})) as other,
        answering((307, None, {"Location": f"{other.url}/y?key=k3y"})) as server,
    ):
        message = failure(server.url)
    assert f"redirects to {other.url}/y," in message and other.received == []


@pytest.mark.parametrize(
    "url", ["", "localhost:8585", "ftp://{}", "http://", f"http://u:{TOKEN}@{{}}", "http://{}?t=1"]
)
def test_a_malformed_url(url):
    with answering((200, {})) as server:
        assert failure(url.format(server.url.removeprefix("http://"))).startswith("The URL")
    assert server.received == []


def test_retries_are_bounded_and_back_off(pauses):
    with answering((503, "<html></html>")) as server:
        assert "on the last of 8 tries" in failure(server.url)
    assert len(server.received) == 8
    assert pauses == sorted(pauses) and 15 < sum(pauses) < 32


def test_retry_after_as_seconds_as_a_date_and_as_nonsense(pauses):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=60), usegmt=True)
    busy = [(429, {}, {"Retry-After": value}) for value in ("7", soon, "soon")]
    with answering(*busy, (200, [])) as server:
        assert get(server.url) == []
    assert pauses[0] == 7 and 30 < pauses[1] <= 60 and pauses[2] <= 1


def test_a_server_that_is_gone():
    with answering((200, {})) as server:
        pass
    assert "cannot be reached" in failure(server.url)


def test_a_server_that_does_not_answer():
    over = threading.Event()
    with LocalServer(lambda request: over.wait() and None) as server:
        message = failure(server.url, timeout=0.05)
        over.set()
    assert "no answer in 0.05 s" in message


def test_tls_is_verified_and_a_private_ca_can_be_trusted(tmp_path, pauses):
    pem = self_signed(tmp_path)
    with LocalServer(lambda request: (200, [1]), certificate=pem) as server:
        assert "--ca-file" in failure(server.url)
        assert server.received == [] and pauses == []
        assert get(server.url, ca_file=pem) == [1]
        assert "cannot be read" in failure(server.url, ca_file=tmp_path / "absent.pem")
        assert "holds no certificate" in failure(server.url, ca_file=__file__)
