#include "graph.h"

#include "common.h"

#include <dlfcn.h>

static void *find_in_driver(const char *name) {
    static void *driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = driver ? dlsym(driver, name) : NULL;
    if (!function)
        FAIL("the CUDA driver has no %s", name);
    return function;
}

// Calls the function of that name and parameters, so that no CUDA header is needed.
#define CALL_DRIVER(name, parameters, ...)                                                         \
    do {                                                                                           \
        int(*function) parameters;                                                                 \
        *(void **)&function = find_in_driver(#name);                                               \
        int error = function(__VA_ARGS__);                                                         \
        if (error)                                                                                 \
            FAIL("%s gave the CUDA error %d", #name, error);                                       \
    } while (0)

void begin_graph(kiln_queue *queue) {
    void *stream = kiln_queue_stream(queue), *context = NULL;
    // libkiln leaves no context current, and the calls on graphs need one.
    CALL_DRIVER(cuStreamGetCtx, (void *, void **), stream, &context);
    CALL_DRIVER(cuCtxPushCurrent_v2, (void *), context);
    CALL_DRIVER(cuStreamBeginCapture_v2, (void *, int), stream, 0);
}

Graph *end_graph(kiln_queue *queue) {
    void *recorded = NULL;
    Graph *graph = NULL;
    CALL_DRIVER(cuStreamEndCapture, (void *, void **), kiln_queue_stream(queue), &recorded);
    CALL_DRIVER(cuGraphInstantiateWithFlags, (Graph **, void *, unsigned long long), &graph,
                recorded, 0);
    CALL_DRIVER(cuGraphDestroy, (void *), recorded);
    return graph;
}

void replay_graph(kiln_queue *queue, Graph *graph) {
    CALL_DRIVER(cuGraphLaunch, (Graph *, void *), graph, kiln_queue_stream(queue));
}

void free_graph(Graph *graph) {
    void *context = NULL;
    CALL_DRIVER(cuGraphExecDestroy, (Graph *), graph);
    CALL_DRIVER(cuCtxPopCurrent_v2, (void **), &context);
}
