"""Decodes with a small GPT-2, and does nucleus sampling over the whole vocabulary in Python."""

import math
import random
import sys

import torch
from stopwatch import timed
from transformers import GPT2Config, GPT2LMHeadModel

FIXED = "--fixed" in sys.argv
NEW_TOKENS, TOP_P = 40, 0.9


def sample_top_p(logits: list[float]) -> int:
    highest = max(logits)
    weights = [math.exp(logit - highest) for logit in logits]
    ranked = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
    left = random.random() * TOP_P * sum(weights)
    for token in ranked:
        left -= weights[token]
        if left <= 0:
            break
    return token


def sample_on_gpu(logits: torch.Tensor) -> torch.Tensor:
    weights, ranked = logits.softmax(-1).sort(descending=True)
    drawn = torch.rand(1, device=logits.device) * TOP_P
    return ranked[torch.searchsorted(weights.cumsum(-1), drawn)].view(1, 1)


def main() -> None:
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config(n_layer=4)).eval()
        tokens = torch.randint(50_000, (1, 16))
    cache = None
    with torch.inference_mode():
        for _ in timed(range(NEW_TOKENS), torch.cuda.synchronize):
            output = model(tokens, past_key_values=cache, use_cache=True)
            cache, logits = output.past_key_values, output.logits[0, -1]
            if FIXED:
                tokens = sample_on_gpu(logits)
            else:
                tokens = torch.tensor([[sample_top_p(logits.tolist())]], device="cuda")
    print(f"last token {tokens.item()}")


if __name__ == "__main__":
    main()
