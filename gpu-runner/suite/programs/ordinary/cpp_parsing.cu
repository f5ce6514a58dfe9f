// Commits to points that it parses from text again for each proof.
#include <cstdint>
#include <sstream>

#include "../tracer_common.cuh"

constexpr int CELLS = 1 << 20, POINTS = 600'000, PROOFS = 60;

__global__ void commit(uint64_t *cells, uint64_t seed) {
    uint64_t &cell = cells[blockIdx.x * blockDim.x + threadIdx.x], value = cell + seed;
    for (int k = 0; k < 20'000; k++) value = value * value + k;
    cell = value;
}

__attribute__((noinline)) uint64_t load_points(const std::string &text) {
    std::istringstream file(text);
    uint64_t sum = 0;
    for (uint64_t point; file >> point;) sum += point;
    return sum;
}

int main(int argc, char **) {
    uint64_t *cells;
    CHECK(cudaMalloc(&cells, CELLS * sizeof *cells));
    std::string text;
    for (uint64_t point = 0; point < POINTS; point++) text += std::to_string(point * point) + "\n";
    const uint64_t kept = load_points(text);
    timed(PROOFS, [&](int) {
        commit<<<CELLS / 256, 256>>>(cells, argc > 1 ? kept : load_points(text));
    });
}
