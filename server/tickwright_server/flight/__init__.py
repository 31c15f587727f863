"""The flight recorder: what lagged, minute by minute, kept in the save."""
