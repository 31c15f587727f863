import dataclasses
import re
from pathlib import Path

import click
import pytest

from tests.cli.settings_docs import EXAMPLE, expected_texts
from tests.support.processes import ROOT
from tickwright.cli import COMMANDS, main
from tickwright.settings.configuration import Configuration


def test_the_page_and_the_example_list_todays_settings():
    for path, text in expected_texts().items():
        assert path.read_text(encoding="utf-8") == text, "Run `.venv/bin/python -m tests.cli.settings_docs`."


def test_the_example_with_every_line_switched_on_gives_the_defaults():
    Path("all.toml").write_text(re.sub(r"(?m)^#(?=\w)", "", EXAMPLE.read_text(encoding="utf-8")), encoding="utf-8")
    configuration = Configuration({}, {}, "all.toml")
    for kind in configuration.groups().values():
        assert all(configuration.is_given(field.name) for field in dataclasses.fields(kind))
        assert configuration.read(kind) == kind()


@pytest.mark.parametrize("name", COMMANDS)
def test_the_page_of_commands_names_every_flag(name):
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert f"\n## {name}\n" in page
    command = main.get_command(click.Context(main), name)
    flags = [parameter.opts[-1] for parameter in command.params if isinstance(parameter, click.Option)]
    assert [flag for flag in flags if not re.search(rf"{flag}\b", page)] == []
