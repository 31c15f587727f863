"""What players say, order and point at, and what happens to the colony, in one feed."""

import itertools
import time
from collections import deque
from typing import NamedTuple

from tickwright import SERVER, Client, FeedEntry, GameStatus, Said, printable
from tickwright_colony_client.presentation.companions import colour_of, in_a_sentence
from tickwright_colony_client.presentation.content import Text
from tickwright_colony_client.presentation.pending_commands import SentCommand
from tickwright_colony_client.presentation.player_view import News, PlayerView

MAX_CHAT_LENGTH = 500
"""`Client.say` cuts a longer line."""

_RECENT_SECONDS = 12.0
_KEPT_ORDERS = 30
_MOST_RECENT_ORDERS = 4
"""So that busy players don't push the chat out of sight."""
_SEASONS = {"spring": "Spring is here.", "autumn": "Autumn: lay in food.", "winter": "Winter has come. Nothing grows."}


class _Order(NamedTuple):
    entry: FeedEntry
    times: int
    at: float


class NewsFeed:
    def __init__(self, view: PlayerView) -> None:
        self._view = view
        self._last_said: Said | None = None
        self._names: set[str] | None = None
        self._summary, self._rewinds = view.summary, view.summary_rewinds
        self._explained: list[SentCommand] = []
        self._orders: deque[_Order] = deque(maxlen=_KEPT_ORDERS)
        self._last_entry = 0

    def lines(self, *, only_recent: bool) -> list[Text]:
        """The latest last, with whatever has happened since the last call."""
        view, news = self._view, []
        if client := view.client:
            self._gather_chat(client.chat, view.status)
            self._gather_events()
            self._gather_orders(client.feed)
            orders = list(self._orders)[-_MOST_RECENT_ORDERS if only_recent else 0 :]
            news = [News(_line_of(client, order), order.at) for order in orders]
        news += view.news
        for ping in view.companions.pings:
            text = f"{in_a_sentence(ping.name)} pointed at a place"
            line = Text(text, "compact", "accent", dot=ping.colour, place=ping.spot)
            news += [] if ping.is_own else [News(line, time.monotonic() - ping.seconds)]
        oldest = time.monotonic() - _RECENT_SECONDS
        return [line for line, at in sorted(news, key=lambda each: each.at) if not only_recent or at >= oldest]

    def say(self, text: str) -> bool:
        """Returns whether the line is done with. Without a server it would be lost, so it should stay in its box."""
        view, text = self._view, text.strip()
        if text and not view.status:
            view.tell("Not sent, since the server is gone. Press Enter when it is back.", "warning")
            return False
        if text and view.client:
            view.client.say(text)
        return True

    def _gather_chat(self, chat: deque[Said], status: GameStatus | None) -> None:
        fresh = list(itertools.takewhile(lambda said: said is not self._last_said, reversed(chat)))
        players = {client.name: client.player for client in status.clients} if fresh and status else {}
        for self._last_said in reversed(fresh):
            text = printable(self._last_said.text)
            if name := self._last_said.name:
                self._view.post(Text(f"{in_a_sentence(name)}: {text}", "compact", dot=colour_of(players.get(name, 0))))
            else:
                self._view.tell(f"Server: {text}")
        # In a crowd the list is cut short, and who is on it says nothing of who is here.
        if status and status.client_count == len(status.clients):
            names = {client.name for client in status.clients}
            for name in sorted(names ^ self._names) if self._names else ():
                self._view.tell(f"{in_a_sentence(name)} {'joined' if name in names else 'left'}.", "info")
            self._names = names

    def _gather_orders(self, feed: deque[FeedEntry]) -> None:
        """An order that repeats the player's last one is counted in that line."""
        fresh = list(itertools.takewhile(lambda entry: entry.number > self._last_entry, reversed(feed)))
        for entry in reversed(fresh):
            self._last_entry, now, times = entry.number, time.monotonic(), 1
            last = next((order for order in reversed(self._orders) if order.entry.player == entry.player), None)
            if last and last.entry.text == entry.text and now - last.at <= _RECENT_SECONDS:
                self._orders.remove(last)
                times += last.times
            self._orders.append(_Order(entry, times, now))

    def _gather_events(self) -> None:
        if self._rewinds != self._view.summary_rewinds:
            # Nobody has arrived or starved, and the earlier orders may never have been given.
            self._summary, self._rewinds = self._view.summary, self._view.summary_rewinds
            self._orders.clear()
        view, before, now = self._view, self._summary, self._view.summary
        self._summary = now
        if (died := now.deaths - before.deaths) > 0:
            view.tell("A colonist starved." if died == 1 else f"{died} colonists starved.", "warning")
        if (arrived := now.population - before.population + died) > 0:
            who = "A newcomer" if arrived == 1 else f"{arrived} newcomers"
            view.tell(f"{who} arrived, which makes {now.population:,}.", "good")
        if now.season != before.season and now.season in _SEASONS:
            view.tell(_SEASONS[now.season])
        # A command on the map is explained by its mark there.
        refused = [sent for sent in view.commands.shown() if sent.refusal and not sent.is_on_map]
        for sent in refused:
            if sent not in self._explained:
                view.tell(str(sent.refusal), "warning")
        self._explained = refused


def _line_of(client: Client, order: _Order) -> Text:
    """The name is looked up each time, since it may arrive after the order."""
    entry = order.entry
    if entry.player == SERVER:
        name = "The server"
    elif entry.player == client.player:
        name = "You"
    else:
        name = in_a_sentence(client.name_of(entry.player)) or f"Player {entry.player}"
    times = f" ({order.times} times)" if order.times > 1 else ""
    text = printable(f"{name} {entry.text}{times}")
    return Text(text, "compact", "muted", dot=colour_of(entry.player), place=entry.place)
