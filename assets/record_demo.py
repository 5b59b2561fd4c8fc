#!/usr/bin/env python3
"""Records `rollout-top demo` in a pseudo-terminal, as assets/demo.gif.

    cargo build --release && python3 assets/record_demo.py

Needs `pip install pexpect pillow pyte` and the DejaVu Sans Mono font.
"""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import pexpect
import pyte
from PIL import Image, ImageDraw, ImageFont

ASSETS = Path(__file__).resolve().parent
COLUMNS, ROWS = 124, 38
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 12
FRAME_SECONDS = 0.5
TEXT, BACKGROUND = "#d8dee4", "#14171c"

# The chart needs some history before it is worth looking at.
LEAD_IN_SECONDS = 20
# The keys to press, and for how many seconds to watch afterwards.
SCENES: list[tuple[str, int]] = [
    ("", 4),
    ("jx", 4),
    ("wj", 4),
    ("u", 5),
    ("\r", 6),
    ("/search\r\r", 4),
    ("P", 5),
]

Cells = list[list[pyte.screens.Char]]


def record() -> Iterator[Cells]:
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
        for keys, seconds in SCENES:
            demo.send(keys)
            yield from (watch(FRAME_SECONDS) for _ in range(round(seconds / FRAME_SECONDS)))


def paint(cells: Cells) -> Image.Image:
    regular, bold = (ImageFont.truetype(name, 15) for name in ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf"))
    picture = Image.new("RGB", (COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN), BACKGROUND)
    canvas = ImageDraw.Draw(picture)
    for row, line in enumerate(cells):
        for column, cell in enumerate(line):
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            colour = TEXT if cell.fg == "default" else f"#{cell.fg}"
            if cell.reverse:
                canvas.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), colour)
            canvas.text((x, y), cell.data, BACKGROUND if cell.reverse else colour, bold if cell.bold else regular)
    return picture


def main() -> None:
    # Painting is slow, so it waits until the recording is over.
    first, *rest = [paint(cells) for cells in list(record())]
    first.save(ASSETS / "demo.gif", save_all=True, append_images=rest, duration=FRAME_SECONDS * 1000, loop=0)


if __name__ == "__main__":
    main()
