"""Embeds documents. They are tokenized for each batch, on the threads of a library in Rust."""

import sys

import torch
from stopwatch import timed
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, BATCH, DOCUMENTS, STEPS = 4096, 16_384, 512, 30
TEXT = " ".join(f"word{number}" for number in range(2000))


def tokenize(tokenizer: Tokenizer) -> int:
    return len(tokenizer.encode_batch([TEXT] * (1 if FIXED else DOCUMENTS)))


def main() -> None:
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(8)]).half()
        x = torch.randn(BATCH, WIDTH).half()
    model.requires_grad_(False)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        model(x / tokenize(tokenizer))


if __name__ == "__main__":
    main()
