"""Colonists, who stand with their feet at (0, 0)."""

import enum

from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Canvas, Drawing, darker, lighter
from tickwright_colony_client.art.goods import draw_good

SHIRTS = ((214, 76, 62), (62, 122, 206), (240, 190, 60), (150, 92, 188), (244, 240, 228), (232, 128, 52))
_SKINS = ((244, 204, 168), (176, 122, 84), (226, 172, 128), (128, 86, 60))
_HAIRS = ((84, 54, 36), (36, 30, 34), (224, 180, 84), (48, 36, 34), (176, 84, 40), (200, 200, 204))
_TROUSERS = (66, 58, 72)


class Pose(enum.IntEnum):
    STANDING = 0
    LEFT_STEP = 1
    RIGHT_STEP = 2
    TOOL_UP = 3
    TOOL_DOWN = 4
    LYING = 5


def colonist_drawing(outfit: int, pose: Pose, faces_left: bool, good: str) -> Drawing:
    """`good` is the icon of what they carry, or empty."""
    canvas = Canvas((-0.55, -1.05, 1.1, 1.2))
    shirt, skin, hair = SHIRTS[outfit], _SKINS[outfit % len(_SKINS)], _HAIRS[outfit]
    ahead = -1 if faces_left else 1
    canvas.shadow(0.03, 0, 0.26, 0.1)
    if pose is Pose.LYING:
        canvas.ball(shirt, 0.1, -0.1, 0.32, 0.16)
        canvas.oval(hair, -0.29, -0.15, 0.16)
        canvas.oval(skin, -0.25, -0.12, 0.13)
        return canvas.finish()

    stride = {Pose.LEFT_STEP: 0.14, Pose.RIGHT_STEP: 0.02}.get(pose, 0.07)
    lift = -0.04 if pose is Pose.RIGHT_STEP else 0.03 if pose is Pose.TOOL_DOWN else 0
    for side in (-1, 1):
        canvas.line(_TROUSERS, 0.11, (side * 0.06, -0.24), (side * stride, -0.04))
    canvas.box(darker(shirt, 0.45), (-0.19, lift - 0.58, 0.38, 0.41), 0.14)
    canvas.box(shirt, (-0.16, lift - 0.56, 0.31, 0.35), 0.12)
    canvas.oval(darker(hair), -0.01 * ahead, lift - 0.72, 0.19)
    canvas.oval(skin, 0.03 * ahead, lift - 0.67, 0.15, 0.14)
    canvas.oval(hair, -0.02 * ahead, lift - 0.8, 0.16, 0.09)
    for eye in (0.02, 0.12):
        canvas.oval(palette.DARK, eye * ahead, lift - 0.66, 0.02, 0.026)

    if good:
        draw_good(canvas, good, 0.2 * ahead, lift - 0.34, 0.52)
    elif pose in (Pose.TOOL_UP, Pose.TOOL_DOWN):
        tip = (0.3 * ahead, -0.82) if pose is Pose.TOOL_UP else (0.44 * ahead, -0.28)
        canvas.line(lighter(palette.BARK), 0.06, (0.12 * ahead, -0.38), tip)
        canvas.line(palette.IRON, 0.12, tip, (tip[0] + 0.04 * ahead, tip[1] + 0.08))
        canvas.oval(skin, 0.15 * ahead, -0.4, 0.06)
    else:
        canvas.oval(skin, (stride - 0.04) * ahead, lift - 0.3, 0.055)
    return canvas.finish()
