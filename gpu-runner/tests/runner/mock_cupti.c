/* Stands in for CUPTI, and for the driver that loads the tracer, where there is no GPU. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONCURRENT_KERNEL = 10, PROFILER_START = 308, PROFILER_STOP = 309, RECORD_BYTES = 112 };
enum { DRIVER = 1, RUNTIME = 2, LAUNCH = 7, ENTRY = 0, EXIT = 1 };

static void (*on_call)(void *, uint32_t, uint32_t, const void *);
static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*hand_over)(void *, uint32_t, uint8_t *, size_t, size_t);
static uint64_t (*now)(void);
static _Atomic int refusal, is_enabled, has_callback[3][512], handed_over;
static pthread_mutex_t buffer_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *buffer;
static size_t size, used;

int cuptiGetVersion(uint32_t *version) { return *version = 130000, 0; }
int cuptiGetResultString(void) { return 0; }
int cuptiSetThreadIdType(void) { return 0; }
int cuptiSubscribe(void *subscriber, void *callback) { return on_call = callback, refusal; }
int cuptiUnsubscribe(void) { return 0; }
int cuptiEnableCallback(int on, void *s, int domain, int id) { return has_callback[domain][id] = on, 0; }
int cuptiActivityRegisterTimestampCallback(void *clock) { return now = clock, 0; }
int cuptiActivityRegisterCallbacks(void *a, void *b) { return lend = a, hand_over = b, 0; }
int cuptiActivityEnable(int kind) { return is_enabled |= kind == CONCURRENT_KERNEL, 0; }
int cuptiActivityDisable(int kind) { return is_enabled &= kind != CONCURRENT_KERNEL, 0; }
int cuptiActivityGetNumDroppedRecords(void) { return 0; }

int cuptiGetCallbackName(int domain, int id, const char **name) {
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
    if (has_callback[domain][id]) on_call(NULL, domain, id, data);
}

static void call(int id) {
    notify(DRIVER, id, ENTRY, 0);
    notify(DRIVER, id, EXIT, 0);
}

static void record_kernel(uint32_t correlation) {
    size_t most;
    pthread_mutex_lock(&buffer_lock);
    if (!buffer) lend(&buffer, &size, &most);
    uint64_t *record = memset(buffer + used, 0, RECORD_BYTES);
    record[0] = CONCURRENT_KERNEL, record[2] = now(), record[3] = now();
    record[11] = (uint64_t)correlation << 32, record[13] = (uintptr_t) "_Z4tickv";
    used += RECORD_BYTES;
    pthread_mutex_unlock(&buffer_lock);
}

/* The runtime launches through the driver. */
static void launch(int count) {
    static uint32_t correlation;
    for (; count > 0; count--) {
        notify(RUNTIME, LAUNCH, ENTRY, ++correlation);
        call(LAUNCH);
        notify(RUNTIME, LAUNCH, EXIT, correlation);
        if (is_enabled) record_kernel(correlation);
    }
}

static void steal(void *context, uint32_t stream, uint8_t *records, size_t room, size_t length) {}

/* Seven kernels, two of them between the profiler calls. The argument says what goes wrong. */
int main(int argc, char **argv) {
    const char *fault = argc > 1 ? argv[1] : "";
    refusal = atoi(fault);
    ((int (*)(void))dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection"))();
    if (!strcmp(fault, "stolen")) hand_over = steal;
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
