"""Finds the slow tick (`spikes`), then the slow function and its mod (`analyzer`), in a game that keeps running."""
