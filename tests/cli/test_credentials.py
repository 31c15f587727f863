import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tickwright.credentials import admin_token_for, admin_token_of_server, keep_secret
from tickwright.settings.configuration import Configuration
from tickwright_proto.errors import SettingsError

WITH_FILE = Configuration({}, {"TICKWRIGHT_ADMIN_TOKEN_FILE": "state/token"})


def test_a_generated_token_is_private_and_kept():
    token = admin_token_of_server(WITH_FILE)
    assert len(token) >= 32
    assert admin_token_of_server(WITH_FILE) == token
    assert list(Path("state").iterdir()) == [Path("state/token")]
    assert os.name == "nt" or Path("state/token").stat().st_mode & 0o777 == 0o600


def test_servers_that_start_together_agree_on_the_secret():
    with ThreadPoolExecutor(8) as threads:
        kept = set(threads.map(lambda number: keep_secret(Path("token"), f"secret-{number}"), range(8)))
    assert kept == {Path("token").read_text().strip()}


@pytest.mark.parametrize("url", ["localhost", "127.0.0.1:1", "ws://127.0.0.1:1", "http://[::1]:1/", "::1"])
def test_tools_use_the_generated_token_on_loopback(url):
    token = admin_token_of_server(WITH_FILE)
    assert admin_token_for(url, WITH_FILE) == token


@pytest.mark.parametrize("url", ["192.0.2.1", "ws://localhost.example:1", "http://[2001:db8::1]:1"])
def test_the_generated_token_is_never_offered_to_another_machine(url):
    admin_token_of_server(WITH_FILE)
    with pytest.raises(SettingsError, match="Set TICKWRIGHT_ADMIN_TOKEN"):
        admin_token_for(url, WITH_FILE)


def test_a_token_that_is_set_is_used_anywhere_and_not_written_down():
    configuration = Configuration({}, {"TICKWRIGHT_ADMIN_TOKEN": "mine", "TICKWRIGHT_ADMIN_TOKEN_FILE": "token"})
    assert admin_token_of_server(configuration) == admin_token_for("game.example", configuration) == "mine"
    assert not Path("token").exists()


def test_an_unusable_token_file_is_an_error_only_if_it_was_asked_for(monkeypatch, caplog):
    Path("state").write_text("a file, where a folder is needed")
    with pytest.raises(SettingsError, match="token can't be"):
        admin_token_of_server(WITH_FILE)
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: Path("state"))
    assert len(admin_token_of_server(Configuration({}, {}))) >= 32
    assert "Admin actions won't work" in caplog.text
