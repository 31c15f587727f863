"""The replica end of a game, and the bot and window that play the colony on it."""
