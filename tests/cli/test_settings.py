import logging
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.processes import WALKERS
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import HostSettings, ProgramSettings
from tickwright.settings.raw import RawSetting
from tickwright_proto.errors import SettingsError
from tickwright_server.settings import GameSettings

PLAIN = 'monitor_port = 9000\npause_when_empty = true\npassword = "grüß"\nslow_down_floor = 0.25\n'


def configured(text="", flags=None, **variables):
    Path("game.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    flags = {name: RawSetting(value, f"--{name}") for name, value in (flags or {}).items()}
    return Configuration(flags, {"TICKWRIGHT_SIMULATION": WALKERS[1], **variables}, "game.toml")


def refusal(text="", flags=None, **variables):
    with pytest.raises(SettingsError) as caught:
        configuration = configured(text, flags, **variables)
        configuration.read(HostSettings), configuration.read(GameSettings), configuration.simulation
    return str(caught.value)


def test_a_flag_wins_over_a_variable_and_a_variable_over_the_file():
    configuration = configured(
        "port = 1\nmonitor_port = 1\nspeed = 1", {"port": "3"}, TICKWRIGHT_PORT="2", TICKWRIGHT_MONITOR_PORT="2"
    )
    host = configuration.read(HostSettings)
    assert (host.port, host.monitor_port, configuration.read(GameSettings).speed) == (3, 2, 1)


def test_a_variable_can_name_the_file():
    Path("other.toml").write_text("seed = 9")
    configuration = Configuration({}, {"TICKWRIGHT_CONFIG": "other.toml", "TICKWRIGHT_SIMULATION": WALKERS[1]})
    assert configuration.simulation().settings.seed == 9


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("monitor_port", "Monitor-Port").replace("pause_when_empty", "PAUSE_WHEN_EMPTY"),
        PLAIN.replace("monitor_port", "monitorPort").replace("password", "TICKWRIGHT_PASSWORD"),
        PLAIN.replace("9000", '"9000"').replace("0.25", "' 0.25 '"),
        PLAIN.replace("9000", "9000.0"),
        PLAIN.replace("true", "True # on"),
        PLAIN.replace("true", '"Yes"'),
        PLAIN.replace("true", "1"),
        PLAIN.replace(" = ", "\u00a0=\u00a0").replace("\n", "\u200b\u00a0\n"),
        "[server]\n" + PLAIN.replace("password", "[secrets]\npassword"),
    ],
)
def test_a_file_is_read_as_people_save_it(saved):
    configuration = configured(saved)
    assert configuration.read(HostSettings) == HostSettings(monitor_port=9000)
    assert configuration.read(GameSettings) == GameSettings(
        pause_when_empty=True, password="grüß", slow_down_floor=0.25
    )


def test_a_large_seed_is_not_rounded():
    assert configured(f'seed = "{2**63 - 1}"').simulation().settings.seed == 2**63 - 1


def test_a_choice_is_read_in_any_letter_case():
    assert configured('log_format = "JSON"').read(ProgramSettings).log_format == "json"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("prot = 1", "game.toml, line 2: prot is not a setting of the server or of "),
        ("pause_if_empty = true", "did you mean pause_when_empty?"),
        ("port = 70000", "game.toml, line 2: port must be at most 65535, not 70000."),
        ('port = "10.000"', "port must be a whole number, in digits only, not '10.000'."),
        ("port = true", "port must be a whole number"),
        ('open = "maybe"', "open must be true or false, not 'maybe'."),
        ("autosave_seconds = inf", "autosave_seconds must be a number"),
        ('log_level = "loud"', "log_level must be one of debug, info, warning, error, not 'loud'."),
        ('save = "C:\\new\\town.save"', "in single quotes if it has backslashes"),
        ('save = "C:\\games\\a.save"', "line 2 is not valid TOML; put text with backslashes in single quotes."),
        ("host = localhost", "line 2 is not valid TOML; put text in quotes"),
        ("port: 80", "write it as name = value."),
        ("max players = 4", "join the words of the name with _."),
        ("host = \u201clocalhost\u201d", "use straight quotes."),
        ('host = "localhost', "line 2 is not valid TOML; close the quotes."),
        ("slow_down_floor = 0,5", "with a point for decimals."),
        ("port =", "give a value, or remove the line."),
        ("; comment", "start a comment with #."),
        ("speed = 2", "game.toml, line 2 repeats a name"),
        ("Speed = 2", "game.toml, line 2: Speed is set twice"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_fix(line, expected):
    assert expected in refusal(f"speed = 1\n{line}\n")


def test_a_bad_flag_or_variable_is_named_as_it_was_written():
    assert refusal(flags={"speed": "9"}) == "--speed must be at most 4, not '9'."
    assert refusal(TICKWRIGHT_PORT="eighty") == "TICKWRIGHT_PORT must be a whole number, in digits only, not 'eighty'."


@pytest.mark.parametrize("line", ["password = 73531", "password = x73531", 'pasword = "73531"', 'password = "73531'])
def test_no_error_repeats_a_secret(line):
    assert "73531" not in refusal(line)


def test_a_secret_loses_a_final_line_break_and_must_fit_the_handshake():
    assert configured(TICKWRIGHT_PASSWORD=" a b \r\n").read(GameSettings).password == " a b "
    for password in ("x" * 501, "caf\udce9"):
        assert refusal(TICKWRIGHT_PASSWORD=password).endswith("must be at most 500 characters of valid Unicode.")


def test_a_file_that_is_missing_or_binary_is_named():
    with pytest.raises(SettingsError, match=r"missing\.toml can't be read: No such file"):
        Configuration({}, {}, "missing.toml")
    assert "not a settings file" in refusal(b"SQLite format 3\0\x10")


def test_variables_from_kubernetes_and_empty_ones_from_compose_are_ignored(caplog):
    configuration = configured(
        'password = "kept"',
        TICKWRIGHT_PASSWORD="",
        TICKWRIGHT_SEED=" ",
        TICKWRIGHT_PORT="tcp://10.0.0.7:8765",
        TICKWRIGHT_MONITOR_PORT="tcp://10.0.0.7:9765",
        TICKWRIGHT_SERVICE_HOST="10.0.0.7",
        TICKWRIGHT_MONITOR_SERVICE_HOST="10.0.0.7",
        TICKWRIGHT_MONITOR_SERVICE_PORT="9765",
        TICKWRIGHT_MONITOR_PORT_9765_TCP_PORT="9765",
    )
    assert configuration.read(HostSettings) == HostSettings()
    assert configuration.read(GameSettings).password == "kept"
    assert configuration.simulation.settings == {}
    assert not caplog.records


def test_a_misspelled_variable_gets_a_warning_without_its_value(caplog):
    with caplog.at_level(logging.WARNING):
        configured(TICKWRIGHT_PASWORD="secret", TICKWRIGHT_IMAGE="ours").simulation()
    assert caplog.messages == ["TICKWRIGHT_PASWORD is not a setting; did you mean TICKWRIGHT_PASSWORD?"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names don't follow the locale")
def test_a_path_that_the_locale_cannot_spell_is_refused_by_name(processes):
    Path("game.toml").write_text('save = "Zoë.save"', "utf-8")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    server = processes.run("serve", *WALKERS, "--config", Path("game.toml").resolve(), env=ascii_locale)
    assert server.returncode == 1 and "Traceback" not in server.stderr
    assert "line 1: save must be a path that ascii, this locale's encoding, can spell" in server.stderr


def test_paths_in_a_file_start_from_its_folder():
    Path("town/bees").mkdir(parents=True)
    Path("town/game.toml").write_text('save = "town.save"\nmods = ["bees", "installed"]')
    configuration = Configuration({}, {}, "town/game.toml")
    assert Path(configuration.read(HostSettings).save) == Path("town/town.save")
    assert configuration.read(ProgramSettings).mods == (str(Path("town/bees")), "installed")


def test_a_variable_lists_mods_with_commas():
    assert configured(TICKWRIGHT_MOD="bees, wolves").read(ProgramSettings).mods == ("bees", "wolves")


def test_only_a_given_setting_that_differs_from_the_world_is_reported():
    assert configured().overruled_by({"seed": 5}) == []
    assert configured("seed = 5").overruled_by({"seed": 5}) == []
    [report] = configured("seed = 6").overruled_by({"seed": 5})
    assert report.startswith("game.toml, line 1: seed is 6, but the saved world was made with 5")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, derandomize=True, database=None)
@given(st.integers(0, len(PLAIN)), st.integers(0, 6), st.binary(max_size=4) | st.text("[]{}\"'=.#\\\n", max_size=4))
def test_a_damaged_file_is_read_or_refused_in_one_line(start, length, damage):
    data = PLAIN.encode()
    damaged = data[:start] + (damage if isinstance(damage, bytes) else damage.encode()) + data[start + length :]
    try:
        configured(damaged).read(GameSettings)
    except SettingsError as error:
        assert str(error).startswith("game.toml") and "\n" not in str(error)
