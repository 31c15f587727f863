"""Why the game stands, slows or lags, and how it ended."""

import time

from tickwright_colony.view import Summary
from tickwright_colony_client.presentation.companions import in_a_sentence
from tickwright_colony_client.presentation.content import Button, Meter, Panel, Row, Text, heading, note
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.sources import Progress

_GO_ON = "Go on"


def progress_row(progress: Progress) -> Row:
    """While nobody knows how far it is, the bar keeps moving to show that the program is alive."""
    if progress.share > 0:
        return Meter(progress.text, round(progress.share, 2), f"{progress.share:.0%}")
    return Meter(progress.text, round(time.monotonic() / 2 % 1, 2), tone="faint")


class Notices:
    def __init__(self, view: PlayerView) -> None:
        self._view = view
        self._knows_of_win, self._knows_of_loss = view.summary.won, False
        self._before_win = view.summary
        self._win = ""
        """The game goes on behind the card, whose numbers must not."""

    def banner(self) -> list[Row]:
        view, status = self._view, self._view.status
        if view.failure:
            return []
        slowing: list[Row] = []
        if status and status.slowing_for:
            is_own = view.client and status.slowing_for == view.client.name
            whom = "you" if is_own else in_a_sentence(status.slowing_for)
            slowing = [Text(f"Slowing down for {whom}.", tone="accent", icon="trouble")]
        if progress := view.source.progress:
            # Whoever the game slows for has a backlog, and so is often catching up as well.
            return [*slowing, progress_row(progress)]
        if status and status.paused:
            return [Text("Paused", "strong", icon="paused"), note("; ".join(status.pause_reasons))]
        if slowing:
            return slowing
        if view.source.speed and view.colony.speed_factor() > 1:
            return [Text("Everyone sleeps, so the night passes faster.", "compact", "muted", "moon")]
        return []

    def ending(self) -> Panel:
        """Its button is for `go_on`."""
        view, summary = self._view, self._view.summary
        if summary.won:
            self._win = self._win or _words_of_win(self._before_win, summary)
        else:
            self._before_win, self._win = summary, ""
        # New settlers, or a seek back in a replay, make an ending news again.
        self._knows_of_win &= summary.won
        self._knows_of_loss &= summary.lost
        if view.failure:
            return Panel((heading("The game has stopped"), Text(view.failure), note("Close the window.")))
        button = Button(_GO_ON, "Keep playing" if view.plays else "Keep watching")
        if summary.lost and not self._knows_of_loss:
            text = f"All {summary.deaths:,} colonists starved. The buildings still stand: new settlers could try again."
            if view.plays:
                button = Button(_GO_ON, "Send for new settlers", command={"type": "resettle"})
            return Panel((Text("The colony is lost", "title", "warning"), Text(text)), (button,))
        if self._win and not self._knows_of_win:
            title = "You have won" if view.plays else "The colony has won"
            return Panel((Text(title, "title", "accent"), Text(self._win)), (button,))
        return Panel()

    def go_on(self) -> None:
        view = self._view
        if view.summary.lost and view.plays:
            view.send_command_of(self.ending().buttons, _GO_ON)
        else:
            self._knows_of_win, self._knows_of_loss = view.summary.won, view.summary.lost


def _words_of_win(before: Summary, after: Summary) -> str:
    """The world doesn't record when it was won, so after a seek or an absence the day is unknown."""
    if (before.day, before.deaths) != (after.day, after.deaths):
        return f"The colony has reached {after.goal:,} colonists."
    deaths = f"{after.deaths:,} starved on the way" if after.deaths else "nobody starved"
    return f"The colony has reached {after.goal:,} colonists on day {after.day}, and {deaths}."
