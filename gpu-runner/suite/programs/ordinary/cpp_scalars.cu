// Sums blocks of a vector, and reads each block's result before it launches the next.
#include "../tracer_common.cuh"

constexpr int VALUES = 1 << 20, BLOCKS = 200, ROUNDS = 200;

__global__ void fold(float *values, float *result) {
    float &own = values[blockIdx.x * blockDim.x + threadIdx.x], value = own;
    for (int k = 0; k < 500; k++) value = value * 0.99999f + 1e-5f;
    *result = own = value;
}

__attribute__((noinline)) float read_results(const float *results, int count) {
    float on_host[BLOCKS];
    CHECK(cudaMemcpy(on_host, results, count * sizeof(float), cudaMemcpyDeviceToHost));
    return on_host[0];
}

int main(int argc, char **) {
    float *values, *results;
    CHECK(cudaMalloc(&values, VALUES * sizeof *values));
    CHECK(cudaMalloc(&results, BLOCKS * sizeof *results));
    timed(ROUNDS, [&](int) {
        for (int block = 0; block < BLOCKS; block++) {
            fold<<<VALUES / 256, 256>>>(values, results + block);
            if (argc == 1) read_results(results + block, 1);
        }
        if (argc > 1) read_results(results, BLOCKS);
    });
}
