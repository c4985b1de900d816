// Stands between a module and libkiln, to note which variants are launched.
#include <kiln/abi.h>
#include <string.h>

typedef kiln_status Start(kiln_queue *queue, const kiln_rt_kernel *kernel,
                          const kiln_rt_launch *launch, kiln_rt_block *block);

// NOLINTBEGIN(misc-use-internal-linkage): trial.py sets the first; the others are for reading
Start *witness_start;
int witness_fast, witness_general, witness_phases;
int witness_variant; // counted from 1
const kiln_rt_kernel *witness_latest;
// NOLINTEND(misc-use-internal-linkage)

kiln_status kiln_rt_start(kiln_queue *queue, const kiln_rt_kernel *kernel,
                          const kiln_rt_launch *launch, kiln_rt_block *block) {
    witness_latest = kernel;
    witness_variant = (int)kernel->index + 1;
    witness_phases = (int)launch->phases;
    if (kernel->entry)
        ++*(strstr(kernel->entry, "_fast") ? &witness_fast : &witness_general);
    return witness_start(queue, kernel, launch, block);
}
