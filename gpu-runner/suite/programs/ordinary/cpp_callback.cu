// Checks each round's result in a host callback, which holds up the stream.
#include <cstdint>

#include "../tracer_common.cuh"

constexpr int CELLS = 1 << 20, ROUNDS = 60;

__global__ void fold(uint64_t *cells, uint64_t seed) {
    uint64_t &cell = cells[blockIdx.x * blockDim.x + threadIdx.x], value = cell + seed;
    for (int k = 0; k < 20'000; k++) value = value * value + k;
    cell = value;
}

__attribute__((noinline)) void verify(void *digest) {
    uint64_t state = *static_cast<uint64_t *>(digest);
    for (int row = 0; row < 6'000'000; row++) state = (state * state + row) % 0xffffffff00000001;
    *static_cast<uint64_t *>(digest) = state;
}

int main(int argc, char **) {
    uint64_t *cells, digest = 3;
    cudaStream_t stream;
    CHECK(cudaMalloc(&cells, CELLS * sizeof *cells));
    CHECK(cudaStreamCreate(&stream));
    timed(ROUNDS, [&](int round) {
        fold<<<CELLS / 256, 256, 0, stream>>>(cells, round);
        if (argc == 1) CHECK(cudaLaunchHostFunc(stream, verify, &digest));
    });
}
