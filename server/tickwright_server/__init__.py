"""The authoritative end of a game: ordering, joins, speed, saves and the monitor port."""
