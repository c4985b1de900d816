// Adds probes to the variant for the check device, and lists the arrays and places that they name.
#include "plan/probes.h"

#include "analysis/accesses.h"
#include "base/text.h"
#include "transform/transform.h"

#include <kiln/check.h>

typedef struct Prober {
    Manifest *manifest;
    int *arrays; // by the memory's id: its place among them, plus 1
    Inst *index; // under `over`: its row-major number
    int sizes;   // how many the stub passes so far
} Prober;

// Lists the extents of a fixed array, if `extents` is not NULL, and returns its innermost element.
static const Type *peel(Body *stub, const Type *type, int *rank, InstList *extents) {
    for (; type->kind == TYPE_ARRAY; type = type->element) {
        ++*rank;
        if (extents)
            list_push(stub->arena, extents, ir_i64(stub, type->length));
    }
    return type;
}

static const Type *fixed_part(const Variable *variable) {
    return variable->type->kind == TYPE_VIEW ? variable->type->element : variable->type;
}

static WatchedArray describe_array(Prober *prober, const Memory *memory) {
    WatchedArray array = {
        memory->name,     memory->parameter,    memory->rank, memory->own ? KILN_RT_ARRAY_OWN : 0,
        sizeof(uint64_t), memory->element_size, memory};
    if (memory->space != SPACE_SHARED)
        return array;
    array.flags = KILN_RT_ARRAY_SHARED;
    array.rank = memory->size ? 0 : memory->variable->extents.count;
    array.element_size = peel(NULL, fixed_part(memory->variable), &array.rank, NULL)->size;
    array.position = prober->sizes;
    prober->sizes += 1 + array.rank;
    return array;
}

static int watch(Prober *prober, Arena *arena, const Inst *access) {
    int *place = &prober->arrays[access->memory->id];
    if (!*place) {
        list_push(arena, &prober->manifest->arrays, describe_array(prober, access->memory));
        *place = prober->manifest->arrays.count;
    }
    WatchedArray *array = &prober->manifest->arrays.items[*place - 1];
    if (access->op == OP_STORE ||
        (access->op == OP_ATOMIC && access->primitive != PRIMITIVE_ATOMIC_LOAD))
        array->flags |= KILN_RT_ARRAY_STORED;
    if (access->op == OP_ATOMIC)
        array->flags |= KILN_RT_ARRAY_ATOMIC;
    if (scalar_info[access->type].size < array->grain)
        array->grain = scalar_info[access->type].size;
    return *place - 1;
}

static Inst *add_probe(Body *body, const Prober *prober, Probe probe, Scalar type, int count,
                       Inst *const *given) {
    Inst *operands[MAX_RANK + 2];
    for (int i = 0; i < count; i++)
        operands[i] = given[i];
    operands[count] = prober->index;
    Inst *inst = ir_emit(body, OP_PROBE, type, count + (prober->index != NULL), operands);
    inst->probe = arena_copy(body->arena, &probe, sizeof probe);
    return inst;
}

static Inst *bits_of(Body *body, Inst *value) {
    if (scalar_is_float(value->type))
        value = ir_bitcast(body, unsigned_of_size(scalar_info[value->type].size), value);
    return ir_convert(body, SCALAR_U64, value);
}

static Inst *probe_instruction(Body *body, Inst *inst, void *context) {
    Prober *prober = context;
    if (inst_is(inst, ACCESSES) &&
        (inst->memory->space == SPACE_GLOBAL || inst->memory->space == SPACE_SHARED)) {
        ProbeKind kind = inst->op == OP_LOAD    ? PROBE_READ
                         : inst->op == OP_STORE ? PROBE_WRITE
                                                : PROBE_ATOMIC;
        Probe probe = {kind, inst->memory, watch(prober, body->arena, inst)};
        add_probe(body, prober, probe, inst->type, inst->memory->rank + 1, inst->operands)
            ->primitive = inst->primitive;
    } else if (inst->op == OP_SYNC && inst->primitive == PRIMITIVE_FENCE) {
        // One processor runs the whole launch, so the fence itself has nothing to do.
        return add_probe(body, prober, (Probe){PROBE_FENCE}, SCALAR_BOOL, 0, NULL);
    } else if (inst->op == OP_MATH && inst->primitive == PRIMITIVE_UNIFORM && !prober->index) {
        add_probe(body, prober, (Probe){PROBE_VOUCH}, SCALAR_BOOL, 1,
                  (Inst *[]){bits_of(body, inst->operands[0])});
    }
    return ir_append(body, inst);
}

static void probe_indices(Body *body, Prober *prober, Inst *over) {
    Region rest = over->body;
    over->body = (Region){0};
    body->region = &over->body;
    prober->index = ir_coordinate(body, COORDINATE_INDEX, 0);
    for (int axis = 1; axis < over->count; axis++)
        prober->index = ir_binary(body, OP_ADD,
                                  ir_binary(body, OP_MULTIPLY, prober->index, over->operands[axis]),
                                  ir_coordinate(body, COORDINATE_INDEX, axis));
    region_rewrite(body, &rest, probe_instruction, prober);
    LIST_EACH (inst, &rest)
        ir_append(body, *inst);
}

Manifest *add_probes(Body *body) {
    Prober prober = {NEW(body->arena, Manifest), NEW_ARRAY(body->arena, int, body->memories.count),
                     .sizes = body->kernel->over.count};
    // A load whose value nothing uses can do no harm.
    remove_dead_code(body);
    Inst *over = find_over(body);
    if (over) {
        probe_indices(body, &prober, over);
    } else {
        region_rewrite(body, &body->root, probe_instruction, &prober);
        body->region = &body->exit->body;
        if (region_has(body->region, OP_SYNC) && !region_ends(body->region))
            add_probe(body, &prober, (Probe){PROBE_END}, SCALAR_BOOL, 0, NULL);
    }
    body->region = &body->root;
    return prober.manifest;
}

// Text from the spec must not pass for a placeholder.
static const char *plain(char *text) {
    for (char *at = text; *at; at++)
        if (*at == KILN_RT_PLACEHOLDER)
            *at = '?';
    return text;
}

static const char *describe_place(Arena *arena, Span span) {
    Position position = span_position(span);
    return plain(arena_printf(arena, "%s:%d:%d", span.file->name, position.line, position.column));
}

static ProbedSite describe_site(Arena *arena, const Site *site) {
    Text calls = {.arena = arena};
    for (const Site *inner = site; inner->caller; inner = inner->caller)
        text_printf(&calls, "\n%s: note: `%s` is called here",
                    describe_place(arena, inner->caller->span), inner->function);
    return (ProbedSite){describe_place(arena, site->span), text_string(&calls)};
}

typedef struct Numberer {
    Arena *arena;
    Manifest *manifest;
    Table probes; // the first one at each site
} Numberer;

static bool number_site(Inst *inst, void *context) {
    Numberer *numberer = context;
    Manifest *manifest = numberer->manifest;
    if (is_pause(inst))
        manifest->sites.items[inst->pause] = describe_site(numberer->arena, inst->site);
    if (inst->op != OP_PROBE || inst->probe->kind == PROBE_FENCE || inst->probe->kind == PROBE_END)
        return false;
    const Probe *first = table_get(&numberer->probes, (const void *)&inst->site, sizeof(Site *));
    inst->probe->site = first ? first->site : manifest->sites.count;
    if (first)
        return false;
    table_put(numberer->arena, &numberer->probes, (const void *)&inst->site, sizeof(Site *),
              inst->probe);
    list_push(numberer->arena, &manifest->sites, describe_site(numberer->arena, inst->site));
    return false;
}

void number_sites(Manifest *manifest, Body *body, int pauses) {
    for (int i = 0; i <= pauses; i++)
        list_push(body->arena, &manifest->sites,
                  (ProbedSite){describe_place(body->arena, body->kernel->span), ""});
    region_any(&body->root, number_site, &(Numberer){body->arena, manifest});
}

// Where the stub's values for an array that is sized at launch start.
static Inst *const *sized_values(const Body *probed, const Memory *memory,
                                 const StubValues *values) {
    Inst *const *sizes = values->shared_shapes.items;
    for (int id = 0; probed->memories.items[id] != memory; id++) {
        const Memory *earlier = probed->memories.items[id];
        if (earlier->space == SPACE_SHARED && !earlier->size)
            sizes += 1 + earlier->variable->extents.count;
    }
    return sizes;
}

InstList list_sizes(Body *stub, const Manifest *manifest, const Body *probed,
                    const StubValues *values, int64_t shared) {
    InstList sizes = {0};
    for (int axis = 0; axis < probed->kernel->over.count; axis++)
        list_push(stub->arena, &sizes, values->over[axis]);
    LIST_EACH (array, &manifest->arrays) {
        const Memory *memory = array->memory;
        if (memory->space != SPACE_SHARED)
            continue;
        Inst *const *sized = memory->size ? NULL : sized_values(probed, memory, values);
        list_push(stub->arena, &sizes,
                  ir_with(stub, OP_ADD, sized ? sized[0] : ir_i64(stub, memory->offset), shared));
        for (int axis = 0; sized && axis < memory->variable->extents.count; axis++)
            list_push(stub->arena, &sizes, sized[1 + axis]);
        peel(stub, fixed_part(memory->variable), &(int){0}, &sizes);
    }
    return sizes;
}
