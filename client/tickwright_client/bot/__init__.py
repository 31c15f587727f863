"""Headless clients that play: `runner` runs them, `planner` plays the colony, `drill` spoils a replica."""
