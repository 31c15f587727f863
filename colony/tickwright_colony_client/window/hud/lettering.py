"""Text as pixels, in any script. It is only ever drawn, never parsed, so nobody's words can become markup.

SDL shapes one run of text in one font and one direction. So a line that needs more is cut into such runs here. Lines
run from left to right, as the game's own words do, with Arabic or Hebrew phrases running the other way within them.
"""

import functools
import itertools
import re
from typing import NamedTuple

import pygame
from fontTools import unicodedata

from tickwright import printable
from tickwright_colony_client.art.canvas import Colour
from tickwright_colony_client.art.palette import TEXT
from tickwright_colony_client.window.hud import fonts
from tickwright_colony_client.window.sprites import Sprite

_NEEDS_ONE_RUN = re.compile("[ -~\xa0-\u024f\u0400-\u045f\u2026]*")
_ATTACHED = re.compile("[\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
"""Joiners, skin tones and the tags of flags belong to the character before them, as accents do."""
_FLAG_LETTER = re.compile("[\U0001f1e6-\U0001f1ff]")
_JOINER, _AS_EMOJI = "\u200d", "\ufe0f"
_NO_SCRIPT = ("Zyyy", "Zinh", "Zzzz")
_PICTURE_SHARE = 0.88
"""Of a line's height."""


class Style(NamedTuple):
    points: int
    colour: Colour = TEXT
    bold: bool = False


class Run(NamedTuple):
    text: str
    file: str
    script: str
    level: int
    """0 from left to right, 1 from right to left, and 2 for a number within that."""


@functools.lru_cache(maxsize=512)
def lettering(text: str, style: Style, wrap_pixels: int = 0) -> Sprite:
    text, main = printable(text), fonts.font(fonts.main_file(style.bold), style.points)
    if _NEEDS_ONE_RUN.fullmatch(text):
        return Sprite(_render(main, text, style.colour, wrap_pixels), 0, 0)
    lines = [[_paint(run, style) for run in runs_of(line, style.bold)] for line in _wrap(text, style, wrap_pixels)]
    width = max(sum(piece.surface.width for piece in line) for line in lines)
    surface = pygame.Surface((width, len(lines) * main.get_linesize()), pygame.SRCALPHA)
    for number, line in enumerate(lines):
        x = 0
        for piece in line:
            piece.draw(surface, x, number * main.get_linesize() + main.get_ascent())
            x += piece.surface.width
    return Sprite(surface, 0, 0)


def write(target: pygame.Surface, text: str, style: Style, **anchor: tuple[float, float]) -> pygame.Rect:
    """One line, placed by a point of its rectangle, such as `midleft=(x, y)`."""
    line = lettering(text, style)
    box = line.surface.get_rect(**anchor)
    line.draw(target, *box.topleft)
    return box


def runs_of(line: str, bold: bool = False) -> list[Run]:
    """From left to right. The text within each stays in the order in which it was typed."""
    clusters = clusters_of(line)
    marked = (
        Run(cluster, fonts.file_for(cluster[0], bold, _AS_EMOJI in cluster), _script_of(cluster[0]), level)
        for cluster, level in zip(clusters, _levels_of(clusters), strict=True)
    )
    runs = [
        Run("".join(run.text for run in alike), *kind) for kind, alike in itertools.groupby(marked, lambda r: r[1:])
    ]
    phrases = itertools.groupby(runs, lambda run: run.level > 0)
    return [run for is_reversed, phrase in phrases for run in list(phrase)[:: -1 if is_reversed else 1]]


def clusters_of(text: str) -> list[str]:
    """What a reader takes for single characters."""
    clusters: list[str] = []
    for character in text:
        last = clusters[-1] if clusters else ""
        ends_flag = _FLAG_LETTER.fullmatch(last) and _FLAG_LETTER.match(character)
        is_attached = unicodedata.category(character).startswith("M") or _ATTACHED.match(character)
        if last and (is_attached or ends_flag or last.endswith(_JOINER)):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _script_of(character: str) -> str:
    script: str = unicodedata.script(character)
    return "Latn" if script in _NO_SCRIPT else script


def _levels_of(clusters: list[str]) -> list[int]:
    """The core of Unicode's bidirectional algorithm: signs between two right-to-left words go along with them.

    So do those that end the line, since they end that phrase's sentence.
    """
    classes = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": ",", "ES": ","}
    kinds = "".join(classes.get(unicodedata.bidirectional(cluster[0]), " ") for cluster in clusters)
    kinds, levels = re.sub("(?<=N),(?=N)", "N", kinds), [0] * len(clusters)
    for phrase in re.finditer("R[^L]*$|R(?:[^L]*[RN])?", kinds):
        levels[phrase.start() : phrase.end()] = (2 if kind == "N" else 1 for kind in phrase[0])
    return levels


def _wrap(text: str, style: Style, wrap_pixels: int) -> list[str]:
    """At spaces, and within a word that is longer than a line, as a Chinese or Thai sentence is."""
    if not wrap_pixels:
        return [text]
    lines, used = [""], 0
    for word in re.findall("[^ ]+| ", text):
        for piece in [word] if _width_of(word, style) <= wrap_pixels else clusters_of(word):
            used += (width := _width_of(piece, style))
            if used > wrap_pixels and piece != " ":
                lines.append("")
                used = width
            lines[-1] += piece
    return [line.rstrip(" ") for line in lines]


@functools.lru_cache(maxsize=1024)
def _width_of(text: str, style: Style) -> int:
    return sum(_paint(run, style).surface.width for run in runs_of(text, style.bold))


def _paint(run: Run, style: Style) -> Sprite:
    """It marks the start of its baseline."""
    font = fonts.font(run.file, style.points, run.script, run.level == 1)
    if not fonts.has_fixed_size(run.file):
        return Sprite(_render(font, run.text, style.colour), 0, -font.get_ascent())
    main, picture = fonts.font(fonts.main_file(style.bold), style.points), _render(font, run.text, (255, 255, 255))
    picture = pygame.transform.smoothscale_by(picture, main.get_linesize() * _PICTURE_SHARE / font.get_height())
    return Sprite(picture, 0, (main.get_linesize() - picture.height) // 2 - main.get_ascent())


def _render(font: pygame.font.Font, text: str, colour: Colour, wrap_pixels: int = 0) -> pygame.Surface:
    try:
        surface = font.render(text, True, colour, wraplength=wrap_pixels)
    except pygame.error:  # Marks without a letter to sit on have no width.
        surface = pygame.Surface((0, 0))
    # Fonts pad their rows, which premul_alpha doesn't allow for until they are converted.
    return surface.convert_alpha().premul_alpha()
