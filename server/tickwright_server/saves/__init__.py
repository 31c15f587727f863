"""A save is one SQLite file of snapshots and the journal between them. docs/saves.md describes it."""
