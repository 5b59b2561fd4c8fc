#!/usr/bin/env python3
"""Records `rollout-top demo` in a pseudo-terminal, as assets/demo.gif and the pictures of the guide.

    cargo build --release && python3 assets/record_demo.py

Needs `pip install pexpect pillow pyte` and the DejaVu Sans Mono font.
"""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import pexpect
import pyte
from PIL import Image, ImageDraw, ImageFont

ASSETS = Path(__file__).resolve().parent
COLUMNS, ROWS = 124, 38
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 12
FRAME_SECONDS = 0.5
TEXT, BACKGROUND = "#d8dee4", "#14171c"
# A font leaves gaps between blocks, so they are painted: each fills this much of its cell.
BLOCKS = {"█": 1.0, "▆": 0.75, "▃": 0.375}


class Scene(NamedTuple):
    keys: str
    seconds: int
    # The guide's picture that its last frame becomes.
    picture: str | None = None


# The chart needs some history before it is worth looking at.
LEAD_IN_SECONDS = 12
SCENES = [
    Scene("", 1, "overview"),
    Scene("jj", 12, "chart"),
    Scene("kx", 4, "why"),
    Scene("w", 2),
    Scene("j", 1),
    Scene("u", 4, "undo"),
    Scene("\r", 8),
]

Cells = list[list[pyte.screens.Char]]


def record() -> Iterator[list[Cells]]:
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.ByteStream(screen)
    program = str(ASSETS.parent / "target/release/rollout-top")
    environment = {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    with closing(pexpect.spawn(program, ["demo"], dimensions=(ROWS, COLUMNS), env=environment)) as demo:

        def watch(seconds: float) -> Cells:
            end = time.monotonic() + seconds
            with suppress(pexpect.TIMEOUT):
                while True:
                    stream.feed(demo.read_nonblocking(65_536, max(end - time.monotonic(), 0.02)))
            return [[screen.buffer[row][column] for column in range(COLUMNS)] for row in range(ROWS)]

        watch(LEAD_IN_SECONDS)
        for scene in SCENES:
            demo.send(scene.keys)
            yield [watch(FRAME_SECONDS) for _ in range(round(scene.seconds / FRAME_SECONDS))]


def paint(cells: Cells) -> Image.Image:
    regular, bold = (ImageFont.truetype(name, 15) for name in ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf"))
    picture = Image.new("RGB", (COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN), BACKGROUND)
    canvas = ImageDraw.Draw(picture)
    for row, line in enumerate(cells):
        for column, cell in enumerate(line):
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            colour = TEXT if cell.fg == "default" else f"#{cell.fg}"
            if cell.data in BLOCKS:
                top = y + round(CELL_HEIGHT * (1 - BLOCKS[cell.data]))
                canvas.rectangle((x, top, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), colour)
                continue
            if cell.reverse:
                canvas.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), colour)
            canvas.text((x, y), cell.data, BACKGROUND if cell.reverse else colour, bold if cell.bold else regular)
    return picture


def main() -> None:
    # Painting is slow, so it waits until the recording is over.
    frames: list[Image.Image] = []
    for scene, screens in zip(SCENES, list(record())):
        frames.extend(paint(cells) for cells in screens)
        if scene.picture:
            frames[-1].quantize(64).save(ASSETS / f"guide/{scene.picture}.png", optimize=True)
    first, *rest = frames
    first.save(ASSETS / "demo.gif", save_all=True, append_images=rest, duration=FRAME_SECONDS * 1000, loop=0)


if __name__ == "__main__":
    main()
