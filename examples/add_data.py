"""Writes inputs for add.cpp, and their sum as NumPy computes it, into the given folder."""

import argparse
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    x, y = np.random.default_rng(0).uniform(-100, 100, (2, 8, 2048)).astype(np.float16)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    np.save(folder / "sum.npy", x + y)


if __name__ == "__main__":
    main()
