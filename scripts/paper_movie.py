"""Joins the pictures of runs into one movie, with a row for each run and a column for each of its [[images]].

.venv/bin/python scripts/paper_movie.py docs/pictures/heated_cloud.webp --every 3 runs/cloud_heated runs/cloud_unheated
"""

import argparse
from itertools import product
from pathlib import Path

from PIL import Image

WIDTH = 480


def pictures_of(folder: Path) -> list[list[Path]]:
    names = sorted({path.stem.rpartition("_")[0] for path in folder.glob("*_[0-9][0-9][0-9][0-9].png")})
    return [sorted(folder.glob(f"{name}_*.png")) for name in names]


def frame(runs: list[list[list[Path]]], number: int) -> Image.Image:
    """A run that has ended keeps its last picture."""
    with Image.open(runs[0][0][0]) as first:
        height = WIDTH * first.height // first.width
    sheet = Image.new("RGB", (WIDTH * len(runs[0]), height * len(runs)), "white")
    for row, column in product(range(len(runs)), range(len(runs[0]))):
        with Image.open(runs[row][column][: number + 1][-1]) as picture:
            picture.thumbnail((WIDTH, height))
            sheet.paste(picture, (column * WIDTH, row * height))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("movie", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take one picture in so many")
    arguments = parser.parse_args()
    runs = [pictures_of(folder) for folder in arguments.folders]
    first, *rest = (frame(runs, number) for number in range(0, max(len(run[0]) for run in runs), arguments.every))
    first.save(arguments.movie, save_all=True, append_images=rest, duration=150, loop=0, quality=60)


if __name__ == "__main__":
    main()
