"""Rewrites the example settings file and the tables of docs/settings.md: `python -m tests.cli.settings_docs`."""

import dataclasses

from tests.support.processes import ROOT
from tickwright.settings.configuration import Configuration
from tickwright.settings.example import describe_setting, example_file, written_default

EXAMPLE = ROOT / "examples/tickwright.toml"
PAGE = ROOT / "docs/settings.md"
MARK = "<!-- What follows is written by `python -m tests.cli.settings_docs`. -->\n"


def expected_texts():
    groups = Configuration({}, {}).groups()
    lines = [PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK]
    for title, kind in groups.items():
        lines.append(f"\n### {title}\n\n| setting | default | meaning |\n| --- | --- | --- |\n")
        for field in dataclasses.fields(kind):
            meaning = describe_setting(field).replace("|", "\\|")
            lines.append(f"| `{field.name}` | `{written_default(field)}` | {meaning} |\n")
    return {EXAMPLE: example_file(groups), PAGE: "".join(lines)}


if __name__ == "__main__":
    for path, text in expected_texts().items():
        path.write_text(text, encoding="utf-8", newline="\n")
