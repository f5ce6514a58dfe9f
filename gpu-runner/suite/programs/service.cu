// Programs that run until they are stopped, and ones with what only some records show.
#include <nvtx3/nvToolsExt.h>

#include <string>

#include "tracer_common.cuh"

constexpr long long MILLISECOND = 2'000'000;

__global__ void work(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

__global__ void increment(int *values) { values[blockIdx.x * blockDim.x + threadIdx.x]++; }

static void say_ready() {
    puts("ready");
    fflush(stdout);
}

// 100 kernels that outlast their range, then for ever a kernel and a graph, each of a millisecond.
static void serve() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work<<<1, 32, 0, stream>>>(MILLISECOND);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph, 0));
    nvtxRangePushA("warm-up");
    for (int i = 0; i < 100; i++) work<<<1, 32, 0, stream>>>(3 * MILLISECOND);
    nvtxRangePop();
    CHECK(cudaStreamSynchronize(stream));
    for (say_ready();;) {
        work<<<1, 32, 0, stream>>>(MILLISECOND);
        CHECK(cudaGraphLaunch(runnable, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
}

// A MiB of unified memory goes to the GPU and back five times, and each wait is a spin.
static void invisible() {
    constexpr int VALUES = 1 << 18;
    int *values;
    CHECK(cudaFree(nullptr));
    CHECK(cudaMallocManaged(&values, VALUES * sizeof(int)));
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < VALUES; i++) values[i] = round;
        increment<<<VALUES / 256, 256>>>(values);
        work<<<1, 32>>>(10 * MILLISECOND);
        while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
        }
    }
    CHECK(cudaDeviceSynchronize());
}

// For ever, unified memory that was allocated at the start goes to the GPU and back.
static void migrate() {
    constexpr int VALUES = 1 << 18;
    int *values;
    CHECK(cudaMallocManaged(&values, VALUES * sizeof(int)));
    for (say_ready();;) {
        for (int i = 0; i < VALUES; i++) values[i] = i;
        // The driver stops moving pages that go back and forth quickly.
        compute_for(20'000);
        increment<<<VALUES / 256, 256>>>(values);
        work<<<1, 32>>>(20 * MILLISECOND);
        CHECK(cudaDeviceSynchronize());
    }
}

// Replays a graph of a thousand empty kernels, and waits for each replay.
static void replay() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 1000; i++) work<<<1, 32, 0, stream>>>(0);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph, 0));
    timed(300, [&](int) {
        CHECK(cudaGraphLaunch(runnable, stream));
        CHECK(cudaStreamSynchronize(stream));
    });
}

int main(int argc, char **argv) {
    const std::string name = argc == 2 ? argv[1] : "";
    if (name == "serve") {
        serve();
    } else if (name == "migrate") {
        migrate();
    } else if (name == "replay") {
        replay();
    } else if (name == "invisible") {
        invisible();
    } else {
        fprintf(stderr, "name one of the cases in this program's source\n");
        return 2;
    }
}
