"""What a mod's author is told after the usual mistakes."""

import numpy as np
import pytest

from tests.colony.support import meadow
from tickwright import SimulationError
from tickwright.colony import Alert, Button, colony_with_mods


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        ('colony.add_good("cloth")', "add_good takes a Good, such as Good(name='cloth')"),
        ('colony.add_good(Good(name="cloth", shape="jar"))', "must have one of the shapes"),
        ('colony.add_building(BuildingKind(name="tent", label="Tent", cost={"cloth": 5}))', "Add the good first"),
        ('colony.add_button("feast", Button("Feast", "feast"))', "must be like {'type': 'feast'}"),
        ('colony.goods["honye"]', "There is no good 'honye'; the goods are logs, "),
    ],
)
def test_a_mistake_in_setup_is_placed_in_the_mods_own_file(tmp_path, request, line, sentence):
    source = tmp_path / f"mistake_{request.node.callspec.indices['line']}.py"
    source.write_text(f"from tickwright.colony import *\n\ndef setup(colony):\n    {line}\n")
    with pytest.raises(SimulationError) as refusal:
        colony_with_mods(source)()
    assert sentence in str(refusal.value) and str(refusal.value).endswith(f"{source}, line 4.")


def test_a_buttons_command_may_hold_values_read_from_tables():
    colony = meadow(("storehouse", 12, 12))
    command = {"type": "place", "kind": "road", "x": np.int32(20), "y": np.int16(20)}
    assert colony.validate(command, 1) is not None
    assert colony.validate(Button("Pave", command).command, 1) is None


def test_an_alert_reaches_the_screen_in_plain_types_or_as_the_mods_fault():
    colony = meadow(("storehouse", 12, 12), people=1)
    colony.add_alerts(lambda: [Alert("Here", colony.state["colonists"]["tile"][0], urgent=np.True_)])
    colony.add_alerts(lambda: [Alert("There", np.array([3, 4]))])
    colony.add_alerts(lambda: ["Only text"])
    alerts = {alert.text: repr((alert.spot, alert.urgent)) for alert in colony.view.alerts()}
    assert (alerts["Here"], alerts["There"]) == ("((10, 10), True)", "((3, 4), False)")
    assert any("'Only text' is no Alert" in text for text in alerts)
