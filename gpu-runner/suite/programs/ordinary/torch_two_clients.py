"""Answers two threads with one model. Each formats its result while it still holds the lock."""

import json
import sys
import threading

import torch
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, BATCH, REQUESTS = 4096, 32_768, 25


def format_answer(scores: torch.Tensor) -> str:
    return json.dumps(scores[: 1 if FIXED else 32].tolist())


def main() -> None:
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(8)]).half()
        x = torch.randn(BATCH, WIDTH).half()
    model.requires_grad_(False)
    lock = threading.Lock()

    def serve() -> None:
        for _ in range(REQUESTS):
            with lock:
                format_answer(model(x))

    threads = [threading.Thread(target=serve) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


if __name__ == "__main__":
    main()
