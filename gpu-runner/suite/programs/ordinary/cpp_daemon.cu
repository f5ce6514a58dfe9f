// Proves what comes through a socket, from a client of its own that is in no hurry.
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>

#include "../tracer_common.cuh"

constexpr int CELLS = 1 << 20, REQUESTS = 60;

__global__ void commit(uint64_t *cells, uint64_t seed) {
    uint64_t &cell = cells[blockIdx.x * blockDim.x + threadIdx.x], value = cell + seed;
    for (int k = 0; k < 20'000; k++) value = value * value + k;
    cell = value;
}

__attribute__((noinline)) char next_request(int socket) {
    char seed;
    if (read(socket, &seed, 1) != 1) exit(1);
    return seed;
}

int main(int argc, char **) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return 1;
    if (fork() == 0) {
        for (char seed = 0; seed < REQUESTS; seed++) {
            if (write(ends[1], &seed, 1) != 1 || read(ends[1], &seed, 1) != 1) _exit(1);
            if (argc == 1) usleep(25'000);
        }
        _exit(0);
    }
    uint64_t *cells;
    CHECK(cudaMalloc(&cells, CELLS * sizeof *cells));
    timed(REQUESTS, [&](int) {
        const char seed = next_request(ends[0]);
        commit<<<CELLS / 256, 256>>>(cells, seed);
        CHECK(cudaDeviceSynchronize());
        if (write(ends[0], &seed, 1) != 1) exit(1);
    });
}
