// The buffers of gpt2.yaml on a device, and its two pipelines. Closing the queue frees them.
#pragma once

#include <kiln.h>
#include <stdbool.h>

// Weights are f32 on the CPU and bf16 elsewhere, so their type is known only at run time.
typedef union Array {
    kiln_rt_buffer untyped;
    kiln_f32_2d f32_2d;
    kiln_f32_3d f32_3d;
    kiln_bf16_2d bf16_2d;
    kiln_bf16_3d bf16_3d;
} Array;

typedef struct Model {
    kiln_queue *queue;
    bool on_cpu;
    int64_t vocabulary, context, d, layers;
    Array embedding, positions, norm_1, w_qkv, b_qkv, w_out, b_out;
    Array norm_2, w_up, b_up, w_down, b_down, last_norm, cache;
    kiln_i32_1d tokens;
    kiln_i32_0d length;
    kiln_f32_1d logits;
    kiln_f32_2d work;
} Model;

// Its sizes come from the file.
Model load_model(kiln_queue *queue, const char *path);
void queue_extend(const Model *model, int32_t start, int32_t end);
void queue_step(const Model *model); // not on the CPU
