/* What code built with --sanitize tells the check device. For generated code only.
 *
 * A worker's scratch starts with pointers that libkiln fills in: its checker, and then one for each
 * of the manifest's arrays, which is null if that array needs no watching in this launch. */
#ifndef KILN_CHECK_H
#define KILN_CHECK_H

#include <kiln/abi.h>
#include <kiln/team.h>

typedef struct kiln_rt_checker kiln_rt_checker;
/* It starts with an int64_t. Unless that is 0, the array cannot be raced on, and a write needs no
 * call: it sets each of its bytes to 1 at that distance from its own address. */
typedef struct kiln_rt_area kiln_rt_area;

typedef struct kiln_rt_site {
    const char *place; /* "demo.yaml:12:7" */
    const char *calls; /* a note for each call that led there, each after a newline */
} kiln_rt_site;

enum {
    KILN_RT_ARRAY_SHARED = 1,
    KILN_RT_ARRAY_STORED = 2, /* the body may write to it */
    KILN_RT_ARRAY_OWN = 4,    /* each element is touched only by the `over` index that it has */
    KILN_RT_ARRAY_ATOMIC = 8  /* the body has atomics on it */
};

typedef struct kiln_rt_array {
    const char *name;
    /* A buffer's place in the arguments. For a shared array, the place in the sizes of its offset
     * in the scratch, which its extents follow. */
    uint32_t position;
    uint32_t rank, element_size, flags;
    uint32_t grain; /* bytes in its smallest access: a power of two */
} kiln_rt_array;

typedef struct kiln_rt_index {
    const char *name;
    uint64_t step;
} kiln_rt_index;

typedef struct kiln_rt_manifest {
    const kiln_rt_site *sites; /* the first is unused, and the next ones are the pauses */
    const kiln_rt_array *arrays;
    const kiln_rt_index *indices; /* those of `over` or `tiles` */
    uint32_t array_count, index_count;
} kiln_rt_manifest;

typedef enum kiln_rt_atomic {
    KILN_RT_ATOMIC_LOAD,
    KILN_RT_ATOMIC_STORE,
    KILN_RT_ATOMIC_EXCHANGE,
    KILN_RT_ATOMIC_UPDATE
} kiln_rt_atomic;

#pragma GCC visibility push(default)

/* kiln_rt_start, for the check device. `sizes` starts with the extents of `over`. */
kiln_status kiln_rt_check_start(kiln_queue *queue, const kiln_rt_kernel *kernel,
                                const kiln_rt_launch *launch, kiln_rt_block *block,
                                const kiln_rt_manifest *manifest, const void *const *arguments,
                                const int64_t *sizes);

/* Each comes before its access, and returns 0 if the thread must stop. `who` is the thread's number
 * in its block, or the row-major number of an `over` index, which never falls. */
uint32_t kiln_rt_check_read(kiln_rt_area *area, uint64_t who, uint32_t site, const char *address,
                            uint32_t size);
uint32_t kiln_rt_check_write(kiln_rt_area *area, uint64_t who, uint32_t site, const char *address,
                             uint32_t size);
uint32_t kiln_rt_check_atomic(kiln_rt_area *area, uint64_t who, uint32_t site, const char *address,
                              uint32_t size, kiln_rt_atomic kind);

void kiln_rt_check_fence(kiln_rt_checker *checker, uint64_t who);
/* The thread vouches that a value, of these bits, is uniform. */
void kiln_rt_check_vouch(kiln_rt_checker *checker, uint64_t who, uint32_t site, uint64_t bits);
/* The thread has come to the end of the body without a `return`. */
void kiln_rt_check_end(kiln_rt_checker *checker, uint64_t who);
/* In place of kiln_rt_schedule. */
uint32_t kiln_rt_check_schedule(kiln_rt_team *team, uint32_t count, const uint8_t *kinds,
                                uint32_t last, kiln_rt_checker *checker);

#pragma GCC visibility pop

#endif
