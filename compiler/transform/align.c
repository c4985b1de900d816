// Tells LLVM enough of alignment that it joins neighbouring accesses by itself.
#include "analysis/accesses.h"
#include "transform/transform.h"

// Whether an access like the region's item `first` follows it soon, `distance` bytes further on.
static bool has_neighbour(const Region *region, int first, const Form *position, int64_t distance) {
    enum { SEARCHED = 64 };
    Inst *access = region->items[first];
    for (int later = first + 1; later < region->count && later < first + SEARCHED; later++) {
        const Inst *other = region->items[later];
        Form next;
        if (other->op == access->op && other->memory == access->memory &&
            position_in_row(other, &next) && next.constant == position->constant + distance &&
            relate_rows(access, position, other, &next) == SAME_ROW)
            return true;
    }
    return false;
}

// Whether a row may end within an aligned piece of that many bytes.
static bool may_end_inside(const Memory *memory, int64_t bytes) {
    return memory->space == SPACE_GLOBAL && memory->element_size * memory->merged % bytes != 0;
}

static void align_region(const Region *region) {
    for (int i = 0; i < region->count; i++) {
        Inst *inst = region->items[i];
        align_region(&inst->body);
        align_region(&inst->otherwise);
        Form position;
        if ((inst->op != OP_LOAD && inst->op != OP_STORE) || !position_in_row(inst, &position) ||
            !position.count)
            continue;
        Memory *memory = inst->memory;
        uint64_t bits = (uint64_t)form_alignment(&position, memory->best_alignment) |
                        (uint64_t)position.constant;
        int64_t size = (int64_t)inst->elements * scalar_info[inst->type].size;
        int64_t alignment = (int64_t)(bits & -bits);
        int64_t run = size;
        while (run < alignment && has_neighbour(region, i, &position, run))
            run += size;
        // Given more alignment, LLVM would load three neighbours as four, perhaps past the end.
        int64_t width = (int64_t)1 << (63 - __builtin_clzll((uint64_t)run));
        if (width == size)
            continue;
        inst->joined = (uint8_t)width;
        if (inst->op == OP_LOAD && !inst->widest && width < run &&
            may_end_inside(memory, 2 * width))
            inst->widest = inst->joined;
        memory->alignment = width > memory->alignment ? width : memory->alignment;
    }
}

bool align_neighbours(Body *body) {
    align_region(&body->root);
    return true;
}
