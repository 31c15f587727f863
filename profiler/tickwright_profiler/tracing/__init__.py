"""Call trees of single ticks, and timelines for trace viewers. Nothing here runs until one is asked for."""
