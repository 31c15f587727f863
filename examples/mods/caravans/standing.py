"""When the long game begins, and its score."""

from collections.abc import Iterator

from tickwright.colony import DAY_TICKS, Colony, Line, Progress

RANKS = {0: "village", 6: "market town", 12: "trading town", 20: "free city"}
"""By the standing that each takes. The last is the goal, and is kept for good."""
GOAL = max(RANKS)
CHECK_TICKS = 100


def days(ticks: int) -> str:
    """Rounded down, so that a deadline is never nearer than it says."""
    tenths = ticks * 10 // DAY_TICKS
    return "1 day" if tenths == 10 else f"{tenths / 10:g} days" if tenths else "a moment"


class Standing:
    def __init__(self, colony: Colony) -> None:
        self.colony = colony
        # All zeros mean that the colony hasn't won yet, so the mod can be added to any save.
        columns = {"won_tick": "int64", "points": "int32", "free_tick": "int64"}
        self.table = colony.state.add_table("caravans.standing", 1, columns)
        colony.systems.add("caravans.standing", self.notice_win)
        colony.add_rows(self.rows, title="The free city")

    @property
    def won_tick(self) -> int:
        """0 until the colony has won."""
        return int(self.table["won_tick"][0])

    @property
    def points(self) -> int:
        return int(self.table["points"][0])

    def notice_win(self) -> None:
        tick = self.colony.state.tick
        if tick % CHECK_TICKS == 0 and not self.won_tick and self.colony.world.town.won[0]:
            self.table["won_tick"] = tick

    def add(self, points: int) -> None:
        self.table["points"] = max(self.points + points, 0)
        if self.points >= GOAL and not self.table["free_tick"][0]:
            self.table["free_tick"] = self.colony.state.tick

    def rows(self) -> Iterator[Line | Progress]:
        if not self.won_tick and self.colony.world.town.won[0]:
            yield Line("You have won, so caravans will come for ale and winters will need firewood.", "muted")
        elif not self.won_tick:
            goal = self.colony.world.town.goal[0]
            yield Line(f"Once you have {goal:,} colonists, caravans come for ale and winters need firewood.", "muted")
        elif free_tick := int(self.table["free_tick"][0]):
            yield Line(f"You have been a free city since day {free_tick // DAY_TICKS + 1}!", "good")
            yield Line(f"Standing: {self.points}", "muted")
        else:
            rank = RANKS[max(least for least in RANKS if least <= self.points)]
            yield Progress(f"Standing: a {rank}", self.points, GOAL)
            if not self.points:
                yield Line("Sell ale to caravans and keep warm in winter to become a free city.", "muted")
