import json

import pytest
from click.testing import CliRunner

from tests.support.processes import WALKERS
from tickwright.cli import main


@pytest.fixture
def server(processes):
    return processes.serve(*WALKERS)


@pytest.fixture
def admin(server, processes):
    def act(*arguments, **variables):
        environment = {"TICKWRIGHT_ADMIN_TOKEN_FILE": str(processes.admin_token_file), **variables}
        return CliRunner().invoke(main, ["admin", f"127.0.0.1:{server.port}", *arguments], env=environment)

    return act


def test_an_admin_steers_saves_and_stops_the_game(server, admin, processes):
    assert admin("speed", "3").stdout == "Running at speed 3.\n"
    assert [admin("pause").exit_code, admin("pause").exit_code] == [0, 0]
    status = server.status()
    assert status["paused"] and status["hash"] in admin("status").stdout
    assert json.loads(admin("status", "--json").stdout)["tick"] == status["tick"]
    assert admin("resume").stdout == "Running at speed 3.\n"
    assert admin("save").stdout == "Saved.\n"
    assert admin("say", "back", "in", "five", "caf\udce9").exit_code == 0
    assert admin("stop").stdout == "Saved and stopped.\n"
    assert [file.name for file in processes.folder.glob("*.save*")] == ["tickwright.save"]
    assert server.wait() == 0
    assert "back in five" in server.stderr


def test_a_refusal_or_a_wrong_token_is_an_error(server, admin):
    refused, unauthorised = admin("speed", "9"), admin("pause", TICKWRIGHT_ADMIN_TOKEN="guess")
    assert (refused.exit_code, refused.stderr) == (1, "Error: The speed must be 0 to 4, not '9'.\n")
    assert unauthorised.exit_code == 1 and "admin token" in unauthorised.stderr
    assert not server.status()["paused"]


@pytest.mark.slow
def test_a_banned_bot_reports_why_it_ended_and_may_return_after_an_unban(server, admin, processes):
    join = ("bot", server.url, *WALKERS, "--name", "Ann Lee", "--json")
    bot = processes.start(*join)
    bot.wait_for(lambda: any(not client["joining"] for client in server.status()["clients"]), "it joined")
    assert "Ann Lee  player" in admin("status").stdout
    assert admin("ban", "Ann", "Lee").stdout == "Banned Ann Lee.\n"
    assert bot.wait() == 1 and "banned" in bot.stderr.splitlines()[-1]
    assert bot.json_lines()[0]["name"] == "Ann Lee"
    renamed = processes.run("bot", server.url, *WALKERS, "--name", "Bea", "--seconds", "0")
    assert renamed.returncode == 1 and "Bea is banned" in renamed.stderr
    assert admin("unban", "Ann Lee").exit_code == 0
    assert processes.run(*join, "--seconds", "0").returncode == 0
