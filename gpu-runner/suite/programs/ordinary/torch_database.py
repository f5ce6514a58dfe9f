"""Scores batches, and looks their items up in a table that has no index."""

import sqlite3
import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, BATCH, ROWS, STEPS = 4096, 16_384, 300_000, 40


def look_up(database: sqlite3.Connection, item: int) -> float:
    return float(database.execute("select weight from items where id = ?", [item]).fetchall()[0][0])


def main() -> None:
    database = sqlite3.connect(":memory:")
    database.execute(f"create table items (id integer {'primary key' * FIXED}, weight real)")
    database.executemany("insert into items values (?, 0.25)", zip(range(ROWS)))
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(8)]).half()
        x = torch.randn(BATCH, WIDTH).half()
    model.requires_grad_(False)
    for step in timed(range(STEPS), torch.cuda.synchronize):
        model(x * sum(look_up(database, step + item) for item in range(4)))


if __name__ == "__main__":
    main()
