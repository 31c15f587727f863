"""What a client may ask of a game. Each limit stands well above honest use."""

HELLO_SECONDS = 10.0
SILENCE_SECONDS = 30.0
"""A client that sends nothing for this long, or whose download stands still for this long, is disconnected."""

MESSAGES_PER_SECOND = 200
MESSAGE_BURST = 1000
REQUESTS_PER_SECOND = 4
"""A request is a `Chat` or a `Control` message."""
REQUEST_BURST = 20
COMMAND_BURST = 128
MAX_COMMANDS_PER_FRAME = 32
MAX_HOST_COMMANDS_PER_FRAME = 16
MAX_JOINS_AND_LEAVES_PER_FRAME = 16

FREE_COMMAND_SECONDS = 0.005
"""What a command takes beyond this counts against its player."""
COMMAND_TIME_SHARE = 0.05
"""The share of the server's time that one player's commands may take, after the burst."""
COMMAND_BURST_SECONDS = 0.5
MAX_COMMAND_WAIT_SECONDS = 300.0

MAX_LAG_FRAMES = 600
"""Ten seconds of play, counting frames without a tick too. A client further behind gets a fresh snapshot."""
ALLOWED_LAG_TICKS = 10
"""However slowly the game runs."""
MAX_FRESH_SNAPSHOTS = 3
MAX_REPAIRS = 5
REPAIR_SPACING_SECONDS = 1.0
STRIKE_SECONDS = 300.0
"""How long a fresh snapshot or a repair counts against a client."""

WRONG_GUESSES_PER_SECOND = 0.5
WRONG_GUESS_BURST = 10
KNOWN_GUESSERS_PER_ADDRESS = 8
"""Known players at one address may together guess as fast as this many can."""
MAX_THROTTLED_ADDRESSES = 4096
MAX_REMEMBERED_PLAYERS = 4096
MAX_BANS = 1000
NAME_RESERVATION_SECONDS = 5.0
"""Longer than a client's longest backoff, so that nobody takes the name of a player who is reconnecting."""


class TokenBucket:
    """Allows `rate` uses a second, after a first burst."""

    __slots__ = ("_burst", "_filled_at", "_rate", "_tokens")

    def __init__(self, rate: float, burst: float, now: float) -> None:
        self._rate = rate
        self._burst = burst
        self._tokens = burst
        self._filled_at = now

    def has_token(self, now: float) -> bool:
        tokens = self._tokens + (now - self._filled_at) * self._rate
        self._tokens = tokens if tokens < self._burst else self._burst
        self._filled_at = now
        return self._tokens >= 1

    def take(self, now: float) -> bool:
        if not self.has_token(now):
            return False
        self._tokens -= 1
        return True

    def give_back(self) -> None:
        self._tokens += 1

    def set_rate(self, rate: float) -> None:
        self._rate = rate

    def withhold(self, seconds: float) -> None:
        """Allow nothing for this long."""
        self._tokens = -seconds * self._rate


class Strikes:
    """Counts how often something happened lately to each client, by its token, so that reconnecting clears nothing."""

    def __init__(self) -> None:
        self._times: dict[str, list[float]] = {}

    def __contains__(self, token_digest: str) -> bool:
        return token_digest in self._times

    def add(self, token_digest: str, now: float) -> int:
        times = [time for time in self._times.pop(token_digest, ()) if now - time < STRIKE_SECONDS]
        if len(self._times) >= MAX_REMEMBERED_PLAYERS:
            del self._times[next(iter(self._times))]
        self._times[token_digest] = [*times[-MAX_REPAIRS:], now]
        return len(times) + 1
