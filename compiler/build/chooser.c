// The tests that lead from a call's sizes to an instance, or to a refusal.
#include "build/chooser.h"

#include "base/text.h"

// NULL if a constant rules it out.
static Inst *picks(Body *body, const Kernel *instance, Inst *const *values) {
    Inst *all = NULL;
    for (int i = 0; i < instance->sizes.count; i++) {
        Inst *equal = ir_with(body, OP_EQUAL, values[i], instance->sizes.items[i].choices.items[0]);
        Wide holds;
        if (inst_constant(equal, &holds) && !holds)
            return NULL;
        all = all ? ir_binary(body, OP_AND, all, equal) : equal;
    }
    return all;
}

static void check_listed(Builder *builder, const Kernel *chooser, const SizeParameter *size,
                         Inst *value, const char *subject) {
    Body *body = builder->body;
    Arena *arena = builder->arena;
    Inst *is_listed = ir_bool(body, false);
    LIST_EACH (choice, &size->choices)
        is_listed = ir_binary(body, OP_OR, is_listed, ir_with(body, OP_EQUAL, value, *choice));
    const char *origin =
        size->axis == SIZE_IS_VALUE
            ? ""
            : arena_printf(arena, ", from axis %d of `%s`", size->axis,
                           chooser->parameters.items[size->parameter].variable->name);
    build_check(builder, is_listed,
                arena_printf(arena, "%stakes %s as %s, but here it is %s%s", subject,
                             spell_choices(arena, size), size->name,
                             placeholder(arena, 0, SCALAR_I64), origin),
                1, &value);
}

static void refuse_instance(Builder *builder, const Kernel *instance, const char *subject) {
    Arena *arena = builder->arena;
    build_check(builder, ir_bool(builder->body, false),
                arena_printf(arena, "%srequires %s, but here %s", subject,
                             quote(builder, instance->unmet->span),
                             spell_sizes(arena, &instance->sizes)),
                0, NULL);
}

void build_chooser(Builder *builder, const Kernel *chooser, Inst *const *values,
                   const char *subject, RunInstance *run, void *context) {
    Body *body = builder->body;
    const Site *site = body->site;
    for (int i = 0; i < chooser->sizes.count; i++)
        check_listed(builder, chooser, &chooser->sizes.items[i], values[i], subject);
    LIST_EACH (instance, &chooser->instances) {
        Inst *condition = picks(body, *instance, values);
        if (!condition)
            continue;
        Open branch = ir_if(body, condition);
        if ((*instance)->unmet)
            refuse_instance(builder, *instance, subject);
        else
            run(builder, *instance, context);
        ir_close(body, branch);
        body->site = site;
    }
}

static void pass_on(Builder *builder, const Kernel *instance, void *context) {
    (void)context;
    Inst *step = ir_emit(builder->body, OP_CALL, SCALAR_U32, 0, NULL);
    step->call = NEW(builder->arena, HostCall, HOST_STEP, .kernel = instance);
}

// An integer has 64 bits whatever its type, and the instance refuses one that does not fit.
static Inst *given_size(Body *body, const Kernel *chooser, const SizeParameter *size) {
    if (size->axis != SIZE_IS_VALUE)
        return ir_input(body, SCALAR_I64, INPUT_SHAPE, size->parameter, size->axis);
    bool is_bool = chooser->parameters.items[size->parameter].element->scalar == SCALAR_BOOL;
    return ir_convert(
        body, SCALAR_I64,
        ir_input(body, is_bool ? SCALAR_BOOL : SCALAR_I64, INPUT_VALUE, size->parameter, 0));
}

Body *build_choosers_stub(Arena *arena, const Program *program, const Kernel *chooser) {
    Body *body = body_new(arena, chooser);
    Frame frame = {0};
    Builder builder = {arena, body, program, chooser, &frame, .on_host = true};
    Inst **values = NEW_ARRAY(arena, Inst *, chooser->sizes.count);
    for (int i = 0; i < chooser->sizes.count; i++)
        values[i] = given_size(body, chooser, &chooser->sizes.items[i]);
    build_chooser(&builder, chooser, values, "", pass_on, NULL);
    return body;
}
