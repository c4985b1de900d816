// The sizes past which the checker refuses a spec. Each is far above real use.
#pragma once

enum {
    // Levels of statements and expressions in one body. Each operator of a chain such as a + b + c
    // is a level, and so is each `else if`.
    MAX_NESTING = 1024,
    MAX_CALL_DEPTH = 512,           // functions that call functions
    MAX_DEFINITION_DEPTH = 256,     // constants and structs that are defined by others
    MAX_INSTANCES = 16384,          // of kernels and generic functions, in one module
    MAX_SIZE_COMBINATIONS = 256,    // of one kernel's `sizes`
    MAX_CALL_CONTEXTS = 1 << 18,    // ways to bind functions to function parameters, in one module
    MAX_EVALUATION_STEPS = 1 << 20, // to work out all of a module's constants
    MAX_PARAMETERS = 256,
    MAX_FIELDS = 1024,
    MAX_ARRAY_RANK = 8,
    MAX_UNROLL = 4096,           // the product of the counts of loops inside each other
    MAX_SIGNATURE_LENGTH = 4096, // characters in a function type that a generic function is given
    MAX_FORMAT_WIDTH = 4096,     // a width or a precision in printf and format

    MAX_VECTOR_LANES = 16,
    MAX_VECTOR_BYTES = 16,
    MAX_TYPE_BYTES = 16 << 20,  // one fixed array or struct
    MAX_DATA_BYTES = 128 << 20, // all of a module's constant arrays and structs

    // To read and check one module. It bounds whatever the limits above do not.
    MAX_WORKING_BYTES = 256 << 20,

    // These follow from the hardware.
    MAX_TILE_ELEMENTS = 1 << 15,  // of one that is held; also the longest window
    MAX_PRODUCT_SIDE = 256,       // the rows or the columns of a product of tiles
    MAX_LOCAL_BYTES = 256 << 10,  // the local arrays of one body; CUDA gives a thread 512 KiB
    MAX_STACK_BYTES = 496 << 10,  // a GPU thread can have 512 KiB, spills included
    MAX_SHARED_BYTES = 227 << 10, // fixed shared arrays; the most that any GPU gives a block
    MAX_ARGUMENT_BYTES = 3584, // a kernel's arguments; a launch carries 4 KiB, Kiln's own included
    MAX_BLOCK_THREADS = 1024,
    MAX_PRINTED_VALUES = 32, // the GPU prints the rest of a longer format as it stands
};

// The largest block whose threads can each have so many registers; 0 stands for no demand. Each
// quarter of a multiprocessor has its own, and gives them to whole warps in eights.
static inline int threads_with_registers(int registers) {
    enum { REGISTER_FILE = 65536, THREAD_GRAIN = 128, REGISTER_GRAIN = 8 };
    int given = (registers + REGISTER_GRAIN - 1) / REGISTER_GRAIN * REGISTER_GRAIN;
    return given <= REGISTER_FILE / MAX_BLOCK_THREADS
               ? MAX_BLOCK_THREADS
               : REGISTER_FILE / given / THREAD_GRAIN * THREAD_GRAIN;
}
