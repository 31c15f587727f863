"""Runs part of a save again: a slow tick to find its cause, or up to a tick for a picture of the world."""
