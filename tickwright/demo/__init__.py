"""The parts of `tickwright demo`: its bots, in a process of their own, and its live display."""
