// The parts of the CPU device that the check device builds on.
#pragma once

#include "cpu/pool.h"
#include "device.h"

typedef struct CpuQueue {
    kiln_queue base;
    pthread_mutex_t turn; // held while work runs, which keeps a shared queue in order
    kiln_rt_fault fault;
    kiln_rt_report report;
    Scratch scratch;
} CpuQueue;

extern const Backend kiln_cpu_backend;

// Opens a queue of `size` bytes that starts with a CpuQueue. The rest is zeroed.
kiln_status kiln_cpu_open(Device *device, size_t size, kiln_queue **result);

static inline CpuQueue *kiln_cpu_take_turn(kiln_queue *queue) {
    CpuQueue *cpu = (CpuQueue *)queue;
    pthread_mutex_lock(&cpu->turn);
    return cpu;
}

static inline kiln_status kiln_cpu_end_turn(CpuQueue *queue, kiln_status status) {
    pthread_mutex_unlock(&queue->turn);
    return status;
}
