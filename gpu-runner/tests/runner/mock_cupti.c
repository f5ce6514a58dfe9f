/* Stands in for CUPTI, and for the driver that loads the tracer, where there is no GPU. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONCURRENT_KERNEL = 10, PROFILER_START = 308, PROFILER_STOP = 309, RECORD_BYTES = 152 };
enum { DRIVER = 1, RUNTIME = 2, LAUNCH = 7, ENTRY = 0, EXIT = 1 };
enum { QUERY = 132, MALLOC_MANAGED = 206, RETAIN_CONTEXT = 386, NOT_READY = 600, UNIFIED_MEMORY = 25 };
enum { SYNCHRONIZE = 131, RECORD_EVENT = 135, WAIT_FOR_EVENT = 147 };
enum { RESOURCE = 3, NODE_CREATED = 13, NODE_CLONED = 20, MULTIPLE_SUBSCRIBERS = 39 };

static void (*on_call)(void *, uint32_t, uint32_t, const void *);
static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*hand_over)(void *, uint32_t, uint8_t *, size_t, size_t);
static uint64_t (*now)(void);
static _Atomic int refusal, is_enabled, has_callback[4][512], handed_over, refuses_migrations, records_migrations;
static int marks_subscription, is_refusal_passing;
static uint32_t answer;
/* A handle is its own id. */
static uintptr_t arguments[2], stream, node;
static pthread_mutex_t buffer_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *buffer;
static size_t size, used;

int cuptiGetVersion(uint32_t *version) { return *version = 130000, 0; }
int cuptiGetResultString(void) { return 0; }
int cuptiSetThreadIdType(void) { return 0; }
int cuptiUnsubscribe(void) { return 0; }
int cuptiEnableCallback(int on, void *s, int domain, int id) { return has_callback[domain][id] = on, 0; }
int cuptiActivityRegisterTimestampCallback(void *clock) { return now = clock, 0; }
int cuptiActivityRegisterCallbacks(void *a, void *b) { return lend = a, hand_over = b, 0; }
int cuptiActivityDisable(int kind) { return is_enabled &= kind != CONCURRENT_KERNEL, 0; }
int cuptiGetStreamIdEx(void *c, uintptr_t handle, uint8_t own, uint32_t *id) { return *id = handle, 0; }
int cuptiGetGraphNodeId(uintptr_t handle, uint64_t *id) { return *id = handle, 0; }
int cuptiActivityGetNumDroppedRecords(void) { return 0; }
int cuptiActivityConfigureUnifiedMemoryCounter(void) { return refuses_migrations ? 28 : 0; }

int cuptiSubscribe(void *subscriber, void *callback) {
    if (marks_subscription) close(creat("subscribed", 0600));
    if (refusal && is_refusal_passing) return atomic_exchange(&refusal, 0);
    return on_call = callback, refusal;
}

int cuptiActivityEnable(int kind) {
    records_migrations |= kind == UNIFIED_MEMORY;
    return is_enabled |= kind == CONCURRENT_KERNEL, 0;
}

int cuptiGetCallbackName(int domain, int id, const char **name) {
    if (domain == RUNTIME && id == QUERY) return *name = "cudaStreamQuery_v3020", 0;
    if (domain == RUNTIME && id == MALLOC_MANAGED) return *name = "cudaMallocManaged_v6000", 0;
    if (domain == RUNTIME && id == SYNCHRONIZE) return *name = "cudaStreamSynchronize_v3020", 0;
    if (domain == RUNTIME && id == RECORD_EVENT) return *name = "cudaEventRecord_v3020", 0;
    if (domain == RUNTIME && id == WAIT_FOR_EVENT) return *name = "cudaStreamWaitEvent_v3020", 0;
    if (domain == DRIVER && id == RETAIN_CONTEXT) return *name = "cuDevicePrimaryCtxRetain", 0;
    *name = domain == DRIVER ? "cuLaunchKernel" : "cudaLaunchKernel_v7000";
    return id != LAUNCH;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t length, uint8_t **record) {
    *record = *record ? *record + RECORD_BYTES : records;
    return *record < records + length ? 0 : 12;
}

int cuptiActivityFlushAll(void) {
    pthread_mutex_lock(&buffer_lock);
    if (buffer) hand_over(NULL, 0, buffer, size, used);
    handed_over += used / RECORD_BYTES;
    buffer = NULL, used = 0;
    return pthread_mutex_unlock(&buffer_lock);
}

static void notify(int domain, int id, uint32_t site, uint32_t correlation) {
    uint32_t data[18] __attribute__((aligned(8))) = {[0] = site, [16] = correlation};
    memcpy(&data[4], &(uintptr_t *){arguments}, sizeof(void *));
    memcpy(&data[6], &(uint32_t *){&answer}, sizeof(void *));
    if (has_callback[domain][id]) on_call(NULL, domain, id, data);
}

static void call(int id) {
    notify(DRIVER, id, ENTRY, 0);
    notify(DRIVER, id, EXIT, 0);
}

static void add_record(const uint64_t *record) {
    size_t most;
    pthread_mutex_lock(&buffer_lock);
    if (!buffer) lend(&buffer, &size, &most);
    memcpy(buffer + used, record, RECORD_BYTES);
    used += RECORD_BYTES;
    pthread_mutex_unlock(&buffer_lock);
}

static void record_kernel(uint32_t correlation) {
    uint64_t record[RECORD_BYTES / 8] = {CONCURRENT_KERNEL, [2] = now(), [6] = stream, [18] = node};
    record[3] = now(), record[11] = (uint64_t)correlation << 32, record[13] = (uintptr_t) "_Z4tickv";
    add_record(record);
}

/* The runtime's first call creates the context. Then a page moves to the GPU. */
static void use_unified_memory(void) {
    notify(RUNTIME, MALLOC_MANAGED, ENTRY, 100);
    call(RETAIN_CONTEXT);
    notify(RUNTIME, MALLOC_MANAGED, EXIT, 100);
    uint64_t record[RECORD_BYTES / 8] = {UNIFIED_MEMORY | 1ull << 32, 4096, now(), [7] = 2};
    record[3] = now();
    if (records_migrations) add_record(record);
}

static void query(int count, uint32_t status) {
    for (answer = status; count > 0; count--) {
        notify(RUNTIME, QUERY, ENTRY, 0);
        notify(RUNTIME, QUERY, EXIT, 0);
    }
}

static uint32_t correlation;

/* The runtime launches through the driver. */
static void launch(int count) {
    for (; count > 0; count--) {
        notify(RUNTIME, LAUNCH, ENTRY, ++correlation);
        call(LAUNCH);
        notify(RUNTIME, LAUNCH, EXIT, correlation);
        if (is_enabled) record_kernel(correlation);
    }
}

static void order(int id, uintptr_t first, uintptr_t second) {
    arguments[0] = first, arguments[1] = second;
    notify(RUNTIME, id, ENTRY, ++correlation);
    notify(RUNTIME, id, EXIT, correlation);
}

static void change_graph(int id, uintptr_t handle, uintptr_t original) {
    uintptr_t graph[7] = {[2] = handle, [3] = original}, data[3] = {[2] = (uintptr_t)graph};
    if (has_callback[RESOURCE][id]) on_call(NULL, RESOURCE, id, data);
}

/* A launch is captured. Then stream 2 waits for stream 1 and runs that node, and the host waits. */
static void use_streams(void) {
    notify(RUNTIME, LAUNCH, ENTRY, ++correlation);
    change_graph(NODE_CREATED, 5, 0);
    notify(RUNTIME, LAUNCH, EXIT, correlation);
    change_graph(NODE_CLONED, 6, 5);
    stream = 1, launch(1);
    order(RECORD_EVENT, 9, 1);
    order(WAIT_FOR_EVENT, 2, 9);
    stream = 2, node = 6, launch(1);
    order(SYNCHRONIZE, 2, 0);
}

/* The real CUPTI never recovers from losing the exit from a call. */
static void wait_through_the_window(void) {
    call(PROFILER_START);
    notify(RUNTIME, SYNCHRONIZE, ENTRY, ++correlation);
    call(PROFILER_STOP);
    for (alarm(60); is_enabled;) usleep(1000);
    exit(!has_callback[RUNTIME][SYNCHRONIZE] || has_callback[RUNTIME][LAUNCH]);
}

/* For programs with a `main` of their own. */
void mock_start(void) {
    ((int (*)(void))dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection"))();
}

void mock_launch(void) { launch(1); }

/* A service whose first capture meets another profiler. */
static void serve_beside_a_profiler(void) {
    marks_subscription = is_refusal_passing = 1, refusal = MULTIPLE_SUBSCRIBERS;
    mock_start();
    close(creat("ready", 0600));
    for (alarm(120);; usleep(2000)) launch(1);
}

static void steal(void *context, uint32_t stream, uint8_t *records, size_t room, size_t length) {}

/* Seven kernels, two of them between the profiler calls. The argument says what else happens. */
int main(int argc, char **argv) {
    const char *fault = argc > 1 ? argv[1] : "";
    if (!strcmp(fault, "contested")) serve_beside_a_profiler();
    refusal = atoi(fault);
    mock_start();
    if (!strcmp(fault, "stolen")) hand_over = steal;
    refuses_migrations = !strcmp(fault, "managed-refused");
    if (!strncmp(fault, "managed", 7)) use_unified_memory();
    if (!strcmp(fault, "polling")) query(50, 0), query(100000, NOT_READY), query(1, 0);
    if (!strcmp(fault, "streams")) return use_streams(), 0;
    if (!strcmp(fault, "waiting")) wait_through_the_window();
    if (!strcmp(fault, "service"))
        for (alarm(120);; usleep(2000)) launch(1);
    launch(1);
    call(PROFILER_START);
    launch(2);
    call(PROFILER_STOP);
    launch(4);
    if (!strcmp(fault, "killed")) {
        for (alarm(60); handed_over < 7;) usleep(1000);
        raise(SIGKILL);
    }
    return 0;
}
