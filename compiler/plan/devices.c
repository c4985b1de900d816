// Finds the devices on which a pipeline may launch each kernel, so that a kernel on one side of
// `on_cpu()` gets no code for the other.
#include "plan/plan.h"

enum { MOST_DEPTH = 8 };

// Whether the device settles a condition, or an integer that one is made of.
static bool settles(kiln_rt_device device, const Inst *inst, int depth, Wide *value) {
    if (inst->op == OP_CALL && inst->call->kind == HOST_ADMIT) {
        *value = device;
        return true;
    }
    if (inst_constant(inst, value))
        return true;
    if (op_info[inst->op].purity != PURE || inst->count > 2 || depth == MOST_DEPTH)
        return false;
    bool is_logic = inst->type == SCALAR_BOOL && (inst->op == OP_AND || inst->op == OP_OR);
    bool all_known = true;
    Wide operands[2] = {0};
    for (int i = 0; i < inst->count; i++) {
        bool known = settles(device, inst->operands[i], depth + 1, &operands[i]);
        if (known && is_logic && operands[i] == (inst->op == OP_OR)) {
            *value = operands[i];
            return true;
        }
        all_known &= known;
    }
    return all_known && evaluate(inst, operands, value);
}

static unsigned *devices_of(const Plan *plan, const Kernel *kernel) {
    return table_get(&plan->devices, (const void *)&kernel, sizeof kernel);
}

void add_devices(Plan *plan, const Kernel *kernel, unsigned devices) {
    if (!devices_of(plan, kernel))
        table_put(plan->arena, &plan->devices, (const void *)&kernel, sizeof kernel,
                  NEW_ARRAY(plan->arena, unsigned, 1));
    *devices_of(plan, kernel) |= devices;
}

// Returns whether the device may reach the region's end.
static bool follow(Plan *plan, const Region *region, kiln_rt_device device) {
    LIST_EACH (item, region) {
        const Inst *inst = *item;
        Wide holds;
        if (inst->op == OP_CALL && inst->call->kernel)
            add_devices(plan, inst->call->kernel, 1U << device);
        if (inst->op == OP_IF && settles(device, inst->operands[0], 0, &holds)) {
            if (!follow(plan, holds ? &inst->body : &inst->otherwise, device))
                return false;
        } else {
            follow(plan, &inst->body, device);
            follow(plan, &inst->otherwise, device);
        }
    }
    return !region_ends(region);
}

void add_launches(Plan *plan, const Body *stub) {
    for (kiln_rt_device device = KILN_RT_CPU; device <= KILN_RT_CHECK; device++)
        follow(plan, &stub->root, device);
}

bool runs_on(const Plan *plan, const Kernel *kernel, kiln_rt_device device) {
    const unsigned *devices = devices_of(plan, kernel);
    return devices && *devices >> device & 1;
}
