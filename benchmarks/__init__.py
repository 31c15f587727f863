"""Measurements. Run one with `./run benchmark NAME`."""
