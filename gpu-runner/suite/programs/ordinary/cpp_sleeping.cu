// Waits for each kernel by asking whether it has ended, with a long sleep between the questions.
#include <thread>

#include "../tracer_common.cuh"

constexpr int VALUES = 1 << 20, JOBS = 150;

__global__ void mix(float *values) {
    float &own = values[blockIdx.x * blockDim.x + threadIdx.x], value = own;
    for (int k = 0; k < 100'000; k++) value = value * 0.99999f + 1e-5f;
    own = value;
}

void await_job(bool sleeps) {
    while (sleeps && cudaStreamQuery(nullptr) == cudaErrorNotReady)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    CHECK(cudaStreamSynchronize(nullptr));
}

int main(int argc, char **) {
    float *values;
    CHECK(cudaMalloc(&values, VALUES * sizeof *values));
    timed(JOBS, [&](int) {
        mix<<<VALUES / 256, 256>>>(values);
        await_job(argc == 1);
    });
}
