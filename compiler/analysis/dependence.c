// Follows values forwards.
#include "analysis/dependence.h"

typedef struct Tracer {
    bool (*is_source)(const Inst *inst);
    Set dependents;
    bool again; // a register has joined them, which an earlier instruction may read
} Tracer;

static bool trace(Inst *inst, void *context) {
    Tracer *tracer = context;
    Set *dependents = &tracer->dependents;
    if (!tracer->is_source(inst) && !uses_any(inst, dependents) &&
        !(inst->op == OP_GET && set_has(dependents, inst->reg)))
        return false;
    set_add(dependents, inst);
    if (inst->op == OP_SET)
        tracer->again |= set_add(dependents, inst->reg);
    return false;
}

Set find_dependents(Arena *arena, const Region *region, bool (*is_source)(const Inst *inst)) {
    Tracer tracer = {is_source, {arena}, true};
    while (tracer.again) {
        tracer.again = false;
        region_any(region, trace, &tracer);
    }
    return tracer.dependents;
}

bool is_launch_value(const LaunchValues *values, const Inst *value) {
    return inst_is_leaf(value) ? value->op != OP_COORDINATE : set_has(&values->computed, value);
}

static bool note_launch_value(Inst *inst, void *context) {
    LaunchValues *values = context;
    bool all = inst_is_pure(inst);
    for (int i = 0; all && i < inst->count; i++)
        all = is_launch_value(values, inst->operands[i]);
    if (all)
        set_add(&values->computed, inst);
    return false;
}

LaunchValues find_launch_values(const Body *body) {
    LaunchValues values = {{body->arena}};
    region_any(&body->root, note_launch_value, &values);
    return values;
}

static bool note_content(Inst *inst, void *contents) {
    set_add(contents, inst);
    if (inst->op == OP_SET)
        set_add(contents, inst->reg);
    return false;
}

Set find_loop_contents(Arena *arena, Inst *loop) {
    Set contents = {arena};
    inst_any(loop, note_content, &contents);
    return contents;
}
