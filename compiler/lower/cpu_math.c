// Calls the prelude's math functions from the CPU's code. Each call tells LLVM's vectorisers of
// forms with more lanes. Only the forms that they have used are defined, afterwards.
#include "lower/unit.h"

#include "build/build.h"
#include "transform/transform.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LANES = 16,        // that a vectoriser is offered
    MOST_JOINED = 4,        // calls
    MOST_INTERLEAVED = 400, // the cost of a loop that is written out for them
    MOST_LOADS = 16,        // in that loop, since each may become one for every lane
};

static const char prefix[] = "kiln_math.";
static const char keeper_name[] = "llvm.compiler.used";

typedef struct MathForm {
    Primitive which;
    Scalar type;
    unsigned lanes;
    bool is_masked; // a last parameter says which lanes are wanted
} MathForm;

static const Function *function_for(const Unit *unit, Primitive which, Scalar type) {
    return unit->plan->program->cpu_math[precise_form(which)][type == SCALAR_F64];
}

static const char *form_name(const Unit *unit, MathForm form) {
    return arena_printf(unit->arena, "%s%s.%d.%u.%c", prefix, primitive_info[form.which].name,
                        scalar_bits(form.type), form.lanes, form.is_masked ? 'M' : 'N');
}

static bool read_form(Ref function, MathForm *form) {
    size_t length;
    const char *name = LLVMGetValueName2(function, &length);
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    form->is_masked = name[length - 1] == 'M';
    name += strlen(prefix);
    length = strcspn(name, ".");
    form->which = 0;
    while (strlen(primitive_info[form->which].name) != length ||
           strncmp(primitive_info[form->which].name, name, length) != 0)
        form->which++;
    char *rest;
    form->type = strtol(name + length + 1, &rest, 10) == 32 ? SCALAR_F32 : SCALAR_F64;
    form->lanes = (unsigned)strtoul(rest + 1, NULL, 10);
    return true;
}

static Ref declare_form(Unit *unit, MathForm form) {
    const char *name = form_name(unit, form);
    Ref function = LLVMGetNamedFunction(unit->module, name);
    if (function)
        return function;
    LLVMTypeRef type = value_type(unit, form.type);
    type = form.lanes > 1 ? LLVMVectorType(type, form.lanes) : type;
    LLVMTypeRef parameters[3] = {type, type};
    int count = function_for(unit, form.which, form.type)->parameters.count;
    if (form.is_masked)
        parameters[count++] = LLVMVectorType(unit->i1, form.lanes);
    function = LLVMAddFunction(unit->module, name,
                               LLVMFunctionType(type, parameters, (unsigned)count, false));
    add_text_attribute(unit, function, "target-cpu", unit->machine->cpu);
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "nounwind");
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "memory");
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "willreturn");
    return function;
}

// Without fused products they would be slower than libm's.
bool has_cpu_math(const Unit *unit, const Inst *inst) {
    return !unit->on_gpu && inst->op == OP_MATH &&
           function_for(unit, inst->primitive, inst->type) && !is_for_old_x86(unit);
}

Ref call_cpu_math(Unit *unit, const Inst *inst, Ref *operands) {
    MathForm form = {precise_form(inst->primitive), inst->type, 1};
    const char *name = form_name(unit, form);
    Ref call = call_function(unit, declare_form(unit, form), inst->count, operands);
    Text forms = {.arena = unit->arena};
    for (form.lanes = 2; form.lanes <= MOST_LANES; form.lanes *= 2)
        for (int masked = 0; masked < 2; masked++) {
            form.is_masked = masked;
            declare_form(unit, form);
            text_printf(&forms, "%s_ZGV_LLVM_%c%u%.*s_%s(%s)", forms.length ? "," : "",
                        masked ? 'M' : 'N', form.lanes, inst->count, "vv", name,
                        form_name(unit, form));
        }
    static const char key[] = "vector-function-abi-variant";
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateStringAttribute(unit->context, key, strlen(key), forms.chars,
                                                       (unsigned)forms.length));
    return call;
}

static bool calls_cpu_math(Inst *inst, void *unit) {
    return has_cpu_math(unit, inst);
}

int interleaving_for_math(Unit *unit, const Inst *loop) {
    bool pays = !loop->loop->cold && !region_has(&loop->body, OP_LOOP) &&
                region_cost(&loop->body) <= MOST_INTERLEAVED &&
                region_count(&loop->body, OP_LOAD) <= MOST_LOADS &&
                region_any(&loop->body, calls_cpu_math, unit);
    return pays ? MOST_JOINED : 0;
}

typedef LIST(Ref) RefList;

static RefList declared_forms(const Unit *unit) {
    RefList forms = {0};
    for (Ref function = LLVMGetFirstFunction(unit->module); function;
         function = LLVMGetNextFunction(function))
        if (read_form(function, &(MathForm){0}))
            list_push(unit->arena, &forms, function);
    return forms;
}

void keep_cpu_math(Unit *unit) {
    RefList forms = declared_forms(unit);
    if (!forms.count)
        return;
    Ref list = LLVMConstArray2(unit->pointer, forms.items, (uint64_t)forms.count);
    Ref keeper = LLVMAddGlobal(unit->module, LLVMTypeOf(list), keeper_name);
    LLVMSetInitializer(keeper, list);
    LLVMSetLinkage(keeper, LLVMAppendingLinkage);
    LLVMSetSection(keeper, "llvm.metadata");
}

Ref take_lanes(Unit *unit, Ref first, Ref second, unsigned start, unsigned count) {
    Ref *positions = NEW_ARRAY(unit->arena, Ref, count);
    for (unsigned i = 0; i < count; i++)
        positions[i] = constant_i32(unit, start + i);
    return LLVMBuildShuffleVector(unit->builder, first, second, LLVMConstVector(positions, count),
                                  "");
}

// `count` is a power of two.
static Ref joined_operand(Unit *unit, const Ref *calls, unsigned count, unsigned position) {
    if (count == 1)
        return LLVMGetOperand(calls[0], position);
    Ref first = joined_operand(unit, calls, count / 2, position);
    Ref second = joined_operand(unit, calls + count / 2, count / 2, position);
    return take_lanes(unit, first, second, 0, 2 * LLVMGetVectorSize(LLVMTypeOf(first)));
}

static bool can_join(const Ref *calls, unsigned count, Ref next) {
    if (!LLVMIsACallInst(next) || LLVMGetCalledValue(next) != LLVMGetCalledValue(calls[0]))
        return false;
    for (unsigned i = 0; i < count; i++)
        for (unsigned position = 0; position < LLVMGetNumArgOperands(next); position++)
            if (LLVMGetOperand(next, position) == calls[i])
                return false;
    return true;
}

// A function is one long chain of operations, so a processor needs several vectors at once to be
// busy. An interleaved loop has their calls side by side. Returns the instruction after those.
static Ref join_calls(Unit *unit, Ref first) {
    MathForm form;
    if (!LLVMIsACallInst(first) || !read_form(LLVMGetCalledValue(first), &form) || form.lanes == 1)
        return LLVMGetNextInstruction(first);
    Ref calls[MOST_JOINED] = {first};
    unsigned count = 1, lanes = form.lanes;
    for (Ref next = LLVMGetNextInstruction(first);
         count < MOST_JOINED && can_join(calls, count, next); next = LLVMGetNextInstruction(next))
        calls[count++] = next;
    while (count & (count - 1))
        count--;
    Ref after = LLVMGetNextInstruction(calls[count - 1]);
    if (count == 1)
        return after;
    LLVMPositionBuilderBefore(unit->builder, first);
    Ref operands[3];
    unsigned operand_count = LLVMGetNumArgOperands(first);
    for (unsigned position = 0; position < operand_count; position++)
        operands[position] = joined_operand(unit, calls, count, position);
    form.lanes *= count;
    Ref all = call_function(unit, declare_form(unit, form), (int)operand_count, operands);
    for (unsigned i = 0; i < count; i++)
        LLVMReplaceAllUsesWith(calls[i], take_lanes(unit, all, all, i * lanes, lanes));
    for (unsigned i = 0; i < count; i++)
        LLVMInstructionEraseFromParent(calls[i]);
    return after;
}

static void join_all_calls(Unit *unit) {
    for (Ref function = LLVMGetFirstFunction(unit->module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (Ref next = LLVMGetFirstInstruction(block); next;)
                next = join_calls(unit, next);
}

static bool is_called(Ref function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)))
            return true;
    return false;
}

static const Body *straight_body(Unit *unit, const Function *function) {
    Body *body = build_function(unit->arena, unit->plan->program, function);
    Budget budget = budget_for(region_cost(&body->root));
    SimplifyOptions options = {&budget, true, {cpu_target.unrolled_size, true}};
    simplify(body, &options);
    count_loops(body);
    unroll_and_promote(body, &options);
    return body;
}

bool define_cpu_math(Machine *machine, const Plan *plan) {
    Ref keeper = LLVMGetNamedGlobal(machine->module, keeper_name);
    if (machine->architecture || !keeper)
        return true;
    LLVMDeleteGlobal(keeper);
    Unit unit = unit_open(machine, plan);
    join_all_calls(&unit);
    LLVMSetCurrentDebugLocation2(unit.builder, NULL);
    RefList forms = declared_forms(&unit);
    Map bodies = {unit.arena};
    bool ok = true;
    LIST_EACH (item, &forms) {
        MathForm form;
        if (!is_called(*item) || !read_form(*item, &form))
            continue;
        const Function *function = function_for(&unit, form.which, form.type);
        if (!map_get(&bodies, function))
            map_put(&bodies, function, straight_body(&unit, function));
        LLVMSetLinkage(*item, LLVMInternalLinkage);
        lower_for_lanes(&unit, map_get(&bodies, function), *item);
        ok = ok && machine_promote_variables(machine, *item);
    }
    unit_close(&unit);
    return ok;
}
