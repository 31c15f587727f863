"""The numbers that tables hold, and those that kernels and decisions share."""

# Terrain. A field is soil that a farm has ploughed.
WATER, SAND, SOIL, ROCK, FIELD = range(5)

GOODS = 7
"""The game's own, which plants yield. Mods add further ones: `len(world.nourishment)` counts them all."""
LOGS, PLANKS, STONE, BERRIES, MUSHROOMS, WHEAT, BREAD = range(GOODS)
NO_GOOD = -1

PLANTS = 6
NO_PLANT, TREE, BUSH, MUSHROOM, CROP, STUMP = range(PLANTS)

# A plant's growth runs from 0 to RIPE, apart from these two.
DEAD = -2
SEED = -1
RIPE = 100

# What a queued tick does to its tile.
ROT, SPROUT = range(2)

# A row of the buildings. Row 0 is never used, so 0 can mean none; the same goes for kinds and for tile 0.
VACANT, SITE, BUILT = range(3)

# Where a colonist is in a job. The last three wait for the rules in Python.
ABSENT, WALKING, WORKING, SLEEPING, THINKING, ROUTING, QUEUED, SEARCHING, FINISHED, FAILED, STARVED = range(11)
NOBODY = -1

# The jobs that kernels tell apart; the others follow in the catalog.
NO_JOB, WANDER, SLEEP, EAT, FETCH, DELIVER, HARVEST = range(7)

# How a harvest search ends.
FOUND, NO_ROOM, OUT_OF_RANGE = range(3)

CHUNK_SIZE = 16
PATH_STEPS = 128
"""A colonist remembers this much of a path, and searches again at its end."""

GROUND_TICKS = 17
"""Crossing a tile of open ground. A diagonal step takes 24, which is within 0.2% of the square root of two."""
SHIFT_TICKS = 200
"""One job's labour on a building site."""

# Hunger and tiredness rise by 1 each tick; hunger faster in the cold.
HUNGRY = 6_000
FAMISHED = 13_000
"""Whoever gets this hungry on the way to work turns back, and has time enough left to walk as far again."""
FATAL_HUNGER = 28_000
EXHAUSTED = 14_000
