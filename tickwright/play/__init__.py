"""Hands the window its colony: joined, hosted or replayed."""
