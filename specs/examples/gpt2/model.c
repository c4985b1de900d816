#include "model.h"

#include "common.h"
#include "gpt2.h"
#include "safetensors.h"

#include <inttypes.h>
#include <kiln/untyped.h>
#include <string.h>

typedef struct Loader {
    const Model *model;
    Tensors tensors;
} Loader;

static uint32_t element_size(const Model *model) {
    return model->on_cpu ? sizeof(float) : sizeof(kiln_bf16);
}

static Array new_array(const Model *model, uint32_t rank, const int64_t *shape) {
    Array array = {0};
    require(kiln_untyped_alloc(model->queue, &array.untyped, rank, element_size(model), shape));
    return array;
}

// Fills the part of an array that has this index on its first axis, or all of it for -1. With
// `turns`, the tensor is transposed on the way.
static void fill(const Loader *loader, Array array, uint32_t rank, int64_t index, const char *name,
                 Shape shape, bool turns) {
    const Model *model = loader->model;
    int64_t count = shape.rows * shape.columns;
    uint32_t size = element_size(model);
    float *values = read_tensor(&loader->tensors, name, shape);
    void *host = allocate(count, size);
    for (int64_t r = 0; r < shape.rows; r++)
        for (int64_t c = 0; c < shape.columns; c++) {
            int64_t from = r * shape.columns + c, to = turns ? c * shape.rows + r : from;
            if (model->on_cpu)
                ((float *)host)[to] = values[from];
            else
                ((kiln_bf16 *)host)[to] = kiln_bf16_from_float(values[from]);
        }
    kiln_rt_buffer part = array.untyped;
    if (index >= 0)
        require(kiln_untyped_slice(&part, &array.untyped, rank, size, 0, index, index + 1));
    require(kiln_untyped_upload(model->queue, &part, rank, size, host, count));
    free(host);
    free(values);
}

static Array load_table(const Loader *loader, const char *name, int64_t rows) {
    Array table = new_array(loader->model, 2, (int64_t[]){rows, loader->model->d});
    fill(loader, table, 2, -1, name, (Shape){rows, loader->model->d}, false);
    return table;
}

// The file's matrices have a column for each output.
static void load_products(const Loader *loader, const char *part, int64_t inputs, int64_t outputs,
                          Array *weights, Array *biases) {
    int64_t layers = loader->model->layers;
    *weights = new_array(loader->model, 3, (int64_t[]){layers, outputs, inputs});
    *biases = new_array(loader->model, 2, (int64_t[]){layers, outputs});
    for (int64_t l = 0; l < layers; l++) {
        char name[64];
        snprintf(name, sizeof name, "h.%" PRId64 ".%s.weight", l, part);
        fill(loader, *weights, 3, l, name, (Shape){inputs, outputs}, true);
        snprintf(name, sizeof name, "h.%" PRId64 ".%s.bias", l, part);
        fill(loader, *biases, 2, l, name, (Shape){1, outputs}, false);
    }
}

static Array load_norms(const Loader *loader, const char *part) {
    int64_t layers = loader->model->layers, d = loader->model->d;
    Array rows = new_array(loader->model, 2, (int64_t[]){2 * layers, d}), norms = {0};
    for (int64_t row = 0; row < 2 * layers; row++) {
        char name[64];
        snprintf(name, sizeof name, "h.%" PRId64 ".%s.%s", row / 2, part,
                 row % 2 ? "bias" : "weight");
        fill(loader, rows, 2, row, name, (Shape){1, d}, false);
    }
    require(kiln_untyped_reshape(&norms.untyped, 3, &rows.untyped, 2, (int64_t[]){layers, 2, d}));
    return norms;
}

static void read_sizes(Model *model, const Tensors *tensors) {
    Shape embedding = tensor_shape(tensors, "wte.weight");
    model->vocabulary = embedding.rows;
    model->d = embedding.columns;
    model->context = tensor_shape(tensors, "wpe.weight").rows;
    char name[64];
    do
        snprintf(name, sizeof name, "h.%" PRId64 ".ln_1.weight", ++model->layers);
    while (has_tensor(tensors, name));
}

Model load_model(kiln_queue *queue, const char *path) {
    Model m = {.queue = queue, .on_cpu = strcmp(kiln_queue_device(queue), "cpu") == 0};
    Loader loader = {&m, open_tensors(path)};
    read_sizes(&m, &loader.tensors);
    int64_t d = m.d;
    m.embedding = load_table(&loader, "wte.weight", m.vocabulary);
    m.positions = load_table(&loader, "wpe.weight", m.context);
    m.norm_1 = load_norms(&loader, "ln_1");
    load_products(&loader, "attn.c_attn", d, 3 * d, &m.w_qkv, &m.b_qkv);
    load_products(&loader, "attn.c_proj", d, d, &m.w_out, &m.b_out);
    m.norm_2 = load_norms(&loader, "ln_2");
    load_products(&loader, "mlp.c_fc", d, 4 * d, &m.w_up, &m.b_up);
    load_products(&loader, "mlp.c_proj", 4 * d, d, &m.w_down, &m.b_down);
    m.last_norm = new_array(&m, 2, (int64_t[]){2, d});
    fill(&loader, m.last_norm, 2, 0, "ln_f.weight", (Shape){1, d}, false);
    fill(&loader, m.last_norm, 2, 1, "ln_f.bias", (Shape){1, d}, false);
    close_tensors(&loader.tensors);

    m.cache = new_array(&m, 3, (int64_t[]){m.layers, m.context, 3 * d});
    require(kiln_alloc(queue, &m.tokens, m.context + 1));
    require(kiln_alloc(queue, &m.length));
    require(kiln_alloc(queue, &m.logits, m.vocabulary));
    require(kiln_alloc(queue, &m.work, gpt2_WORK_ROWS, d));
    return m;
}

#define BUFFERS(m, T)                                                                              \
    m->embedding.T##_2d, m->positions.T##_2d, m->norm_1.T##_3d, m->w_qkv.T##_3d, m->b_qkv.T##_2d,  \
        m->w_out.T##_3d, m->b_out.T##_2d, m->norm_2.T##_3d, m->w_up.T##_3d, m->b_up.T##_2d,        \
        m->w_down.T##_3d, m->b_down.T##_2d, m->last_norm.T##_2d, m->cache.T##_3d, m->tokens,       \
        m->length, m->logits

// A stub is a macro that counts its arguments, so BUFFERS has to be expanded first.
#define CALL(stub, ...) require(stub(__VA_ARGS__))

void queue_extend(const Model *model, int32_t start, int32_t end) {
    if (model->on_cpu)
        CALL(gpt2_extend_f32, model->queue, start, end, BUFFERS(model, f32));
    else
        CALL(gpt2_extend_bf16, model->queue, start, end, BUFFERS(model, bf16));
}

void queue_step(const Model *model) {
    CALL(gpt2_step_bf16, model->queue, BUFFERS(model, bf16), model->work);
}
