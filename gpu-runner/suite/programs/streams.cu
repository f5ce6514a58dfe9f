// Programs with several streams or threads. `streams CASE [fast]` prints the time of one step;
// `fast` really halves the kernel `tuned`, or the function `prepare`.
#include <condition_variable>
#include <cstring>
#include <initializer_list>
#include <mutex>
#include <thread>

#include "tracer_common.cuh"

__device__ void spin(long long microseconds) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < microseconds * 1000);
}

__global__ void tuned(long long microseconds) { spin(microseconds); }
__global__ void other(long long microseconds) { spin(microseconds); }
__global__ void last(long long microseconds) { spin(microseconds); }

constexpr int STEPS = 60, QUEUE_LENGTH = 2;
constexpr size_t BYTES = 64 << 20;

int halved_us;
cudaStream_t work, side;
cudaEvent_t ready, done[2];
char *host, *device;

// Two branches, and a kernel that needs both.
void fork_and_join() {
    CHECK(cudaEventRecord(done[0], work));
    CHECK(cudaStreamWaitEvent(side, done[0]));
    tuned<<<1, 1, 0, work>>>(halved_us);
    other<<<1, 1, 0, side>>>(1800);
    CHECK(cudaEventRecord(ready, side));
    CHECK(cudaStreamWaitEvent(work, ready));
    last<<<1, 1, 0, work>>>(300);
}

void as_graph() {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(work, cudaStreamCaptureModeGlobal));
    fork_and_join();
    CHECK(cudaStreamEndCapture(work, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    timed(STEPS, [&](int) { CHECK(cudaGraphLaunch(executable, work)); });
}

void through_default_stream(int) {
    tuned<<<1, 1, 0, work>>>(halved_us);
    other<<<1, 1, 0, side>>>(1700);
    last<<<1, 1>>>(300);
}

void join_on_host(int) {
    tuned<<<1, 1, 0, work>>>(halved_us);
    other<<<1, 1, 0, side>>>(1500);
    CHECK(cudaStreamSynchronize(work));
    CHECK(cudaStreamSynchronize(side));
    compute_for(500);
}

void through_host_callback(int) {
    tuned<<<1, 1, 0, work>>>(halved_us);
    CHECK(cudaLaunchHostFunc(work, [](void *) { compute_for(1000); }, nullptr));
    last<<<1, 1, 0, work>>>(300);
}

// An upload needs only the kernel before the last to have finished with its buffer.
void upload_and_compute(int buffer, cudaEvent_t awaited) {
    CHECK(cudaStreamWaitEvent(side, awaited));
    CHECK(cudaMemcpyAsync(device + buffer * BYTES, host, BYTES, cudaMemcpyHostToDevice, side));
    CHECK(cudaEventRecord(ready, side));
    CHECK(cudaStreamWaitEvent(work, ready));
    tuned<<<1, 1, 0, work>>>(halved_us);
    CHECK(cudaEventRecord(done[buffer], work));
}

__attribute__((noinline)) void prepare(int microseconds) { compute_for(microseconds); }

// One thread prepares inputs into a short queue, and another runs a kernel on each.
template <class Kernel>
void produce_and_consume(int prepare_us, Kernel kernel, int kernel_us) {
    std::mutex mutex;
    std::condition_variable changed;
    int queued = 0;
    auto change = [&](int by) {
        std::unique_lock<std::mutex> lock(mutex);
        changed.wait(lock, [&] { return queued + by >= 0 && queued + by <= QUEUE_LENGTH; });
        queued += by;
        changed.notify_all();
    };
    std::thread producer([&] {
        for (int turn = 0; turn < STEPS; turn++) {
            prepare(prepare_us);
            change(1);
        }
    });
    timed(STEPS, [&](int) {
        change(-1);
        kernel<<<1, 1, 0, work>>>(kernel_us);
        CHECK(cudaStreamSynchronize(work));
    });
    producer.join();
}

int main(int argc, char **argv) {
    auto is = [&](const char *name) { return argc > 1 && !strcmp(argv[1], name); };
    halved_us = argc > 2 ? 1000 : 2000;
    // Only blocking streams take turns with the default stream.
    unsigned flags = is("default_stream") ? cudaStreamDefault : cudaStreamNonBlocking;
    CHECK(cudaStreamCreateWithFlags(&work, flags));
    CHECK(cudaStreamCreateWithFlags(&side, flags));
    for (cudaEvent_t *event : {&ready, &done[0], &done[1]}) {
        CHECK(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    }
    CHECK(cudaMallocHost(&host, BYTES));
    CHECK(cudaMalloc(&device, 2 * BYTES));

    if (is("join")) timed(STEPS, [](int) { fork_and_join(); });
    if (is("graph")) as_graph();
    if (is("default_stream")) timed(STEPS, through_default_stream);
    if (is("host_join")) timed(STEPS, join_on_host);
    if (is("host_callback")) timed(STEPS, through_host_callback);
    if (is("double_buffering")) {
        timed(STEPS, [](int turn) { upload_and_compute(turn % 2, done[turn % 2]); });
    }
    if (is("needless_event")) {
        timed(STEPS, [](int turn) { upload_and_compute(turn % 2, done[1 - turn % 2]); });
    }
    if (is("slow_producer")) produce_and_consume(5 * halved_us, other, 7000);
    if (is("slow_consumer")) produce_and_consume(8000, tuned, 5 * halved_us);
}
