"""A card for each mod that has rows or buttons. They stand where the side panels do, while none of those is open."""

from msgspec import Struct

from tickwright_colony import mod_panels
from tickwright_colony.mod_panels import Line, ModPanel, Progress
from tickwright_colony_client.presentation.content import Button, Meter, Panel, Row, Text, heading
from tickwright_colony_client.presentation.player_view import PlayerView

_MOST_ROWS = 40


class ModCard(Struct, frozen=True):
    mod: str
    fold: Button
    """It leaves only the heading, or brings the rest back."""
    panel: Panel


class ModCards:
    def __init__(self, view: PlayerView) -> None:
        self._view = view
        self._is_folded: dict[str, bool] = {}

    def cards(self) -> list[ModCard]:
        view = self._view
        if view.side_panel or view.colonist is not None or view.building:
            return []
        return [card for mod, panel in view.colony.mod_panels.items() if (card := self._card(mod, panel))]

    def press(self, name: str) -> None:
        for card in self.cards():
            if name == card.fold.name:
                self._is_folded[card.mod] = not self._folded(card.mod)
            for button in (button for button in card.panel.buttons if button.name == name):
                if button.refusal:
                    # A finger can't rest on a button to read its tip.
                    self._view.tell(button.refusal, "warning")
                elif button.command:
                    self._view.commands.send(button.command)

    def _folded(self, mod: str) -> bool:
        return self._is_folded.get(mod, self._view.device == "touch")

    def _card(self, mod: str, panel: ModPanel) -> ModCard | None:
        try:
            rows = [self._row(row) for source in panel.rows for row in source()][:_MOST_ROWS]
            shown = panel.current_buttons() if self._view.plays else {}
            buttons = [self._button(f"{mod!r} {name}", button) for name, button in shown.items()]
        except Exception as error:
            # It would close every player's window, though the game itself is unharmed.
            rows, buttons = [Text(f"The mod {mod!r} raised {error!r}.", "compact", "warning")], []
        if not rows and not buttons:
            return None
        if self._folded(mod):
            return ModCard(mod, Button(f"Unfold {mod}", "+", "Show the rest"), Panel((heading(panel.title),)))
        fold = Button(f"Fold {mod}", "\N{MINUS SIGN}", "Show only the heading")
        return ModCard(mod, fold, Panel((heading(panel.title), *rows), tuple(buttons)))

    def _row(self, row: Line | Progress) -> Row:
        icon = self._view.colony.goods[row.good].icon if row.good else ""
        if isinstance(row, Line):
            tone = row.tone if row.tone in ("muted", "accent", "good", "warning") else "plain"
            return Text(str(row.text), "compact", tone, icon)
        share = round(float(min(max(row.done / row.goal, 0), 1)), 2) if row.goal else 1.0
        return Meter(str(row.label), share, f"{row.done:,} / {row.goal:,}", "good" if share == 1 else "accent", icon)

    def _button(self, name: str, button: mod_panels.Button) -> Button:
        commands = self._view.commands
        refusal = button.refusal or self._view.colony.validate(button.command, commands.player) or ""
        if not refusal and (sent := commands.latest(**button.command)) and sent.is_pending:
            refusal = "Waiting for the server."
        label, tip, is_selected = str(button.label), str(button.tip), bool(button.is_selected)
        return Button(name, label, tip, dict(button.command), is_selected, refusal=str(refusal))
