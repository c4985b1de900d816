// Questions about a checked program that several stages ask.
#include "lang/program.h"

#include "base/text.h"

#include <inttypes.h>
#include <kiln/abi.h>

const Candidates *program_candidates(const Program *program, const Type *type) {
    LIST_EACH (candidates, &program->candidates)
        if (candidates->type == type)
            return candidates;
    return NULL;
}

KernelList built_kernels(Arena *arena, const Program *program) {
    KernelList built = {0};
    LIST_EACH (kernel, &program->kernels) {
        if (!(*kernel)->is_chooser)
            list_push(arena, &built, *kernel);
        LIST_EACH (instance, &(*kernel)->instances)
            if (!(*instance)->unmet)
                list_push(arena, &built, *instance);
    }
    return built;
}

const char *spell_choices(Arena *arena, const SizeParameter *size) {
    Text text = {.arena = arena};
    for (int i = 0; i < size->choices.count; i++)
        text_printf(&text, "%s%" PRId64,
                    i == 0                        ? ""
                    : i + 1 < size->choices.count ? ", "
                                                  : " or ",
                    size->choices.items[i]);
    return text_string(&text);
}

const char *spell_sizes(Arena *arena, const SizeList *sizes) {
    Text text = {.arena = arena};
    LIST_EACH (size, sizes)
        text_printf(&text, "%s%s = %" PRId64, text.length ? ", " : "", size->name,
                    size->choices.items[0]);
    return text_string(&text);
}

static void describe_value(Text *text, const Expr *value) {
    if (value->kind == EXPR_CONSTANT)
        text_printf(text, "%" PRIu64 ",", value->constant.bits);
    if (value->kind == EXPR_DATA)
        text_printf(text, "%" PRIu64 ",", hash_bytes(value->data, (size_t)value->type->size));
    for (int i = 0; value->kind == EXPR_COMPOSE && i < value->parts.count; i++)
        describe_value(text, value->parts.items[i]);
}

uint64_t program_fingerprint(const Program *program) {
    Arena arena = {0};
    Text text = {.arena = &arena};
    LIST_EACH (type, &program->structs)
        LIST_EACH (field, &(*type)->fields)
            text_printf(&text, "%s.%s %s;", (*type)->name, field->name, field->type->name);
    LIST_EACH (constant, &program->constants) {
        text_printf(&text, "%s %s=", constant->name, constant->value->type->name);
        describe_value(&text, constant->value);
    }
    LIST_EACH (candidates, &program->candidates)
        LIST_EACH (function, &candidates->functions)
            text_printf(&text, "%s %s;", (*function)->name, candidates->type->name);
    LIST_EACH (kernel, &program->kernels) {
        text_printf(&text, "%s %d(", (*kernel)->instance_name,
                    (*kernel)->geometry == GEOMETRY_CALLER);
        LIST_EACH (parameter, &(*kernel)->parameters)
            text_printf(&text, "%s %s,", parameter->variable->name, parameter->spelling);
    }
    uint64_t hash = hash_bytes(text_string(&text), text.length);
    arena_release(&arena);
    return hash;
}

const char *kernel_entry_symbol(Arena *arena, const Program *program, uint64_t fingerprint,
                                const Kernel *kernel) {
    return arena_printf(arena, "kiln%d_%s_%s_%08" PRIx32, KILN_RT_ABI, program->module,
                        kernel->instance_name, (uint32_t)(fingerprint ^ (fingerprint >> 32)));
}
