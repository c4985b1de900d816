// Reads tensors from a safetensors file. Each call ends the program if the file does not suit it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Tensors {
    const char *path;
    FILE *file;
    char *header;        // its JSON, without white space
    int64_t start, size; // of the data, in bytes
} Tensors;

typedef struct Shape {
    int64_t rows, columns; // a vector is one row
} Shape;

Tensors open_tensors(const char *path);
void close_tensors(Tensors *tensors);
bool has_tensor(const Tensors *tensors, const char *name);
Shape tensor_shape(const Tensors *tensors, const char *name);
// The tensor must have that shape. The caller frees the result.
float *read_tensor(const Tensors *tensors, const char *name, Shape shape);
