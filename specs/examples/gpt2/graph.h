// A CUDA graph of a queue's work, made through the driver that libkiln has already loaded.
#pragma once

#include <kiln.h>

typedef struct Graph Graph;

// What the queue is given between these two calls is recorded, and does not run.
void begin_graph(kiln_queue *queue);
Graph *end_graph(kiln_queue *queue);
void replay_graph(kiln_queue *queue, Graph *graph);
void free_graph(Graph *graph);
