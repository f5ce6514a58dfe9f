"""Generates tokens with a CUDA graph of many short kernels, and reads each token. It is healthy."""

import torch
from stopwatch import timed
from torch import nn

WIDTH, DEPTH, TOKENS = 2048, 96, 400


def main() -> None:
    torch.set_grad_enabled(False)
    with torch.device("cuda"):
        layers = [
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU())
            for _ in range(DEPTH)
        ]
        state = torch.randn(1, WIDTH)

    def next_token() -> torch.Tensor:
        hidden = state
        for layer in layers:
            hidden = hidden + layer(hidden)
        return hidden.argmax()

    next_token()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        token = next_token()
    for _ in timed(range(TOKENS), torch.cuda.synchronize):
        graph.replay()
        token.item()


if __name__ == "__main__":
    main()
