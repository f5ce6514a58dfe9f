// As much of NVML as reports faults. A test causes one by writing to a file in $FAULTS: a line for
// each Xid in UUID.xid or process in UUID.pids, and the count of uncorrected ECC errors in UUID.ecc.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, TOO_SMALL = 7, TIMEOUT = 10, UNCORRECTED = 1, CRITICAL_XID = 8, MOST = 16 };
typedef unsigned long long u64;
typedef struct { const char *device; int seen; } Events;
typedef struct { const char *device; u64 type, data; unsigned instances[2]; } Event;
typedef struct { unsigned pid; u64 memory; unsigned instances[2]; } Process;

static int numbers(const char *device, const char *kind, u64 *found) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", getenv("FAULTS"), device, kind);
    FILE *file = fopen(path, "r");
    int count = 0;
    while (file && count < MOST && fscanf(file, "%llu", &found[count]) == 1) count++;
    if (file) fclose(file);
    return count;
}

int nvmlInit_v2(void) { return SUCCESS; }
int nvmlShutdown(void) { return SUCCESS; }

int nvmlDeviceGetHandleByUUID(const char *uuid, char **device) {
    *device = strdup(uuid);
    return SUCCESS;
}

int nvmlDeviceGetTotalEccErrors(const char *device, int kind, int counter, u64 *count) {
    u64 found[MOST];
    *count = kind == UNCORRECTED && numbers(device, "ecc", found) ? found[0] : 0;
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const char *device, unsigned *count, Process *list) {
    u64 found[MOST];
    unsigned room = *count;
    *count = numbers(device, "pids", found);
    if (*count > room) return TOO_SMALL;
    for (unsigned i = 0; i < *count; i++) list[i] = (Process){found[i]};
    return SUCCESS;
}

int nvmlEventSetCreate(Events **events) {
    *events = calloc(1, sizeof(Events));
    return SUCCESS;
}

int nvmlEventSetFree(Events *events) {
    free(events);
    return SUCCESS;
}

int nvmlDeviceRegisterEvents(const char *device, u64 types, Events *events) {
    u64 found[MOST];
    *events = (Events){device, numbers(device, "xid", found)};
    return SUCCESS;
}

int nvmlEventSetWait_v2(Events *events, Event *event, unsigned milliseconds) {
    u64 found[MOST];
    if (numbers(events->device, "xid", found) <= events->seen) return TIMEOUT;
    *event = (Event){events->device, CRITICAL_XID, found[events->seen++]};
    return SUCCESS;
}
