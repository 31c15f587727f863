"""The compiled part of the rules: loops over tiles or all colonists, and searches.

Nothing here imports the rest of the colony, so this folder's sources alone name the cache of compiled code.
"""
