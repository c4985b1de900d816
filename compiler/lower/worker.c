// Lowers a kernel for the CPU.
//
// An `over` kernel's body is the worker itself. A group kernel's is a step function, which runs one
// thread from a pause to the next; the worker loops over blocks and threads and inlines a step for
// each pause, so that each loop holds only the code between two pauses.
#include "lower/unit.h"

#include "transform/transform.h"

#include <kiln/team.h>
#include <stddef.h>

// With more pauses than this, one loop serves them all, which builds faster.
enum { MAX_SPECIALISED_PAUSES = 12 };

enum { STEP_BLOCK, STEP_SCRATCH, STEP_RESUME, STEP_THREAD, STEP_COORDINATES };
enum { STEP_ARGUMENTS = STEP_COORDINATES + (COORDINATE_GROUP_COUNT + 1) * MAX_GRID_RANK };

static Ref team_member(Unit *unit, const Variant *variant, Ref scratch, size_t member,
                       LLVMTypeRef type, Ref thread) {
    Ref array = byte_offset(unit, scratch, variant->scratch.team + (int64_t)member);
    return LLVMBuildInBoundsGEP2(unit->builder, type, array, &thread, 1, "");
}

static Ref in_team(const Unit *unit, Ref access, size_t member) {
    set_alias_class(unit, access, "team", (int)member);
    return access;
}

static void move_live_registers(Emitter *emitter, int pause, bool saving) {
    Unit *unit = emitter->unit;
    LIST_EACH (item, &emitter->body->registers) {
        const Register *reg = *item;
        if (pause <= reg->first_pause || pause > reg->last_pause)
            continue;
        LLVMTypeRef type = value_type(unit, reg->type);
        Ref array =
            byte_offset(unit, emitter->scratch, emitter->variant->scratch.registers[reg->id]);
        Ref saved = LLVMBuildInBoundsGEP2(unit->builder, stored_type(unit, reg->type), array,
                                          &emitter->thread, 1, "");
        Ref local = register_address(emitter, reg);
        Ref value = LLVMBuildLoad2(unit->builder, type, saving ? local : saved, "");
        Ref store = LLVMBuildStore(unit->builder, value, saving ? saved : local);
        set_alias_class(unit, saving ? store : value, "register", reg->id);
    }
}

Ref emit_pause(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    static const size_t members[] = {offsetof(kiln_rt_team, value), offsetof(kiln_rt_team, lane)};
    int pause = inst->pause;
    for (int i = 0; i < inst->count; i++) {
        size_t member = i == inst->count - 1 ? offsetof(kiln_rt_team, mask) : members[i > 0];
        Ref value = LLVMBuildZExtOrBitCast(unit->builder, value_of(emitter, inst->operands[i]),
                                           unit->i32, "");
        Ref slot = team_member(unit, emitter->variant, emitter->scratch, member, unit->i32,
                               emitter->thread);
        in_team(unit, LLVMBuildStore(unit->builder, value, slot), member);
    }
    move_live_registers(emitter, pause, true);
    LLVMBuildRet(unit->builder, constant_i32(unit, pause));
    LLVMBasicBlockRef resume = new_block(emitter);
    LLVMAddCase(emitter->resumes, constant_i32(unit, pause), resume);
    LLVMPositionBuilderAtEnd(unit->builder, resume);
    move_live_registers(emitter, pause, false);
    Ref slot = team_member(unit, emitter->variant, emitter->scratch, members[0], unit->i32,
                           emitter->thread);
    return in_team(unit, LLVMBuildLoad2(unit->builder, unit->i32, slot, ""), members[0]);
}

static Ref add_function(Unit *unit, const Variant *variant, const char *suffix, LLVMTypeRef type) {
    Ref function = LLVMAddFunction(unit->module,
                                   arena_printf(unit->arena, "%s%s", variant->entry, suffix), type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_text_attribute(unit, function, "target-cpu", unit->machine->cpu);
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "nounwind");
    if (unit->plan->options.debug)
        machine_keep_unoptimised(unit->machine, function);
    else if (variant->fallback)
        add_attribute(unit, function, LLVMAttributeFunctionIndex, "optsize");
    return function;
}

static Ref lower_step(Unit *unit, const KernelPlan *kernel, const Variant *variant) {
    LLVMTypeRef types[STEP_ARGUMENTS];
    for (int i = 0; i < STEP_ARGUMENTS; i++)
        types[i] = i < STEP_RESUME ? unit->pointer : unit->i32;
    Ref function = add_function(unit, variant, "_step",
                                LLVMFunctionType(unit->i32, types, STEP_ARGUMENTS, false));
    if (!unit->plan->options.debug)
        add_attribute(unit, function, LLVMAttributeFunctionIndex, "alwaysinline");
    Emitter emitter = emitter_open(unit, kernel, variant, function);
    emitter.block = LLVMGetParam(function, STEP_BLOCK);
    emitter.scratch = LLVMGetParam(function, STEP_SCRATCH);
    emitter.thread = LLVMGetParam(function, STEP_THREAD);
    emitter.finished = constant_i32(unit, KILN_RT_FINISHED);
    for (unsigned i = 0; i < STEP_ARGUMENTS - STEP_COORDINATES; i++)
        emitter.coordinates[i / MAX_GRID_RANK][i % MAX_GRID_RANK] =
            LLVMGetParam(function, STEP_COORDINATES + i);
    LLVMBasicBlockRef start = new_block(&emitter);
    emitter.resumes = LLVMBuildSwitch(unit->builder, LLVMGetParam(function, STEP_RESUME), start,
                                      (unsigned)variant->pauses);
    LLVMPositionBuilderAtEnd(unit->builder, start);
    emit_body(&emitter);
    return function;
}

typedef struct Worker {
    Unit *unit;
    const Variant *variant;
    Ref function, step, arguments[STEP_ARGUMENTS];
    Ref threads; // in a block
} Worker;

static Ref *coordinates(Worker *worker, Coordinate which) {
    return &worker->arguments[STEP_COORDINATES + which * MAX_GRID_RANK];
}

static LLVMBasicBlockRef next_block(const Worker *worker) {
    return LLVMAppendBasicBlockInContext(worker->unit->context, worker->function, "");
}

// Starts a loop that runs at least once, and returns its counter.
static Ref begin_count(const Worker *worker, Ref first) {
    LLVMBuilderRef builder = worker->unit->builder;
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef head = next_block(worker);
    LLVMBuildBr(builder, head);
    LLVMPositionBuilderAtEnd(builder, head);
    Ref counter = LLVMBuildPhi(builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(counter, &first, &before, 1);
    return counter;
}

static void end_count(const Worker *worker, Ref counter, Ref end) {
    LLVMBuilderRef builder = worker->unit->builder;
    LLVMBasicBlockRef last = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef after = next_block(worker);
    Ref next = LLVMBuildNSWAdd(builder, counter, LLVMConstInt(LLVMTypeOf(counter), 1, false), "");
    LLVMAddIncoming(counter, &next, &last, 1);
    Ref branch = LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, next, end, ""),
                                 LLVMGetInstructionParent(counter), after);
    hint_loop(worker->unit, branch, &(Loop){.unroll = 1}, NULL, 0);
    LLVMPositionBuilderAtEnd(builder, after);
}

static void step_thread(Worker *worker, bool only_if_ready) {
    Unit *unit = worker->unit;
    LLVMBuilderRef builder = unit->builder;
    size_t member = offsetof(kiln_rt_team, state);
    Ref state = team_member(unit, worker->variant, worker->arguments[STEP_SCRATCH], member,
                            unit->i16, worker->arguments[STEP_THREAD]);
    LLVMBasicBlockRef after = next_block(worker);
    if (only_if_ready) {
        LLVMBasicBlockRef ready = next_block(worker);
        Ref now = in_team(unit, LLVMBuildLoad2(builder, unit->i16, state, ""), member);
        LLVMBuildCondBr(builder,
                        LLVMBuildICmp(builder, LLVMIntUGE, now,
                                      LLVMConstInt(unit->i16, KILN_RT_READY, false), ""),
                        ready, after);
        LLVMPositionBuilderAtEnd(builder, ready);
    }
    Ref next = call_function(unit, worker->step, STEP_ARGUMENTS, worker->arguments);
    if (worker->variant->pauses)
        in_team(unit, LLVMBuildStore(builder, LLVMBuildTrunc(builder, next, unit->i16, ""), state),
                member);
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

static void step_threads(Worker *worker, Ref resume, bool only_if_ready) {
    Unit *unit = worker->unit;
    Ref *ids = coordinates(worker, COORDINATE_LOCAL_ID);
    Ref *sizes = coordinates(worker, COORDINATE_LOCAL_SIZE);
    Ref thread = constant_i32(unit, 0);
    for (int axis = MAX_GRID_RANK - 1; axis >= 0; axis--) {
        ids[axis] = begin_count(worker, constant_i32(unit, 0));
        thread = LLVMBuildNSWAdd(
            unit->builder, LLVMBuildNSWMul(unit->builder, thread, sizes[axis], ""), ids[axis], "");
    }
    worker->arguments[STEP_THREAD] = thread;
    worker->arguments[STEP_RESUME] = resume;
    step_thread(worker, only_if_ready);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        end_count(worker, ids[axis], sizes[axis]);
}

static bool note_kind(Inst *inst, void *kinds) {
    static const uint8_t by_primitive[] = {
        [PRIMITIVE_BARRIER] = KILN_RT_BARRIER,
        [PRIMITIVE_BARRIER_COUNT] = KILN_RT_BARRIER_COUNT,
        [PRIMITIVE_WARP_BARRIER] = KILN_RT_WARP_BARRIER,
        [PRIMITIVE_SHUFFLE] = KILN_RT_SHUFFLE,
        [PRIMITIVE_SHUFFLE_UP] = KILN_RT_SHUFFLE_UP,
        [PRIMITIVE_SHUFFLE_DOWN] = KILN_RT_SHUFFLE_DOWN,
        [PRIMITIVE_SHUFFLE_XOR] = KILN_RT_SHUFFLE_XOR,
        [PRIMITIVE_BALLOT] = KILN_RT_BALLOT,
    };
    if (is_pause(inst))
        ((uint8_t *)kinds)[inst->pause] =
            inst->op == OP_WATCH ? KILN_RT_YIELD : by_primitive[inst->primitive];
    return false;
}

static void resume_until_finished(Worker *worker) {
    Unit *unit = worker->unit;
    LLVMBuilderRef builder = unit->builder;
    int pauses = worker->variant->pauses;
    uint8_t *kinds = NEW_ARRAY(unit->arena, uint8_t, pauses + 1);
    region_any(&worker->variant->body->root, note_kind, kinds);
    Ref last = begin_count(worker, constant_i32(unit, 0));
    Ref team = byte_offset(unit, worker->arguments[STEP_SCRATCH], worker->variant->scratch.team);
    Ref arguments[5] = {team, worker->threads, private_bytes(unit, kinds, (size_t)pauses + 1, 0),
                        last};
    bool is_probed = worker->variant->manifest != NULL;
    if (is_probed)
        arguments[4] = load_at(unit, unit->pointer, worker->arguments[STEP_SCRATCH], 0);
    Ref pause = call_named(unit, is_probed ? "kiln_rt_check_schedule" : "kiln_rt_schedule",
                           unit->i32, 4 + is_probed, arguments);
    LLVMBasicBlockRef finished = next_block(worker);
    bool specialises = pauses <= MAX_SPECIALISED_PAUSES && !worker->variant->fallback;
    Ref choice =
        LLVMBuildSwitch(builder,
                        specialises ? pause
                                    : emit_conversion(unit, LLVMBuildIsNotNull(builder, pause, ""),
                                                      SCALAR_BOOL, SCALAR_I32),
                        finished, 1);
    for (int i = 1; i <= (specialises ? pauses : 1); i++) {
        LLVMBasicBlockRef resume = next_block(worker);
        LLVMAddCase(choice, constant_i32(unit, i), resume);
        LLVMPositionBuilderAtEnd(builder, resume);
        step_threads(worker, specialises ? constant_i32(unit, i) : pause, true);
        resume = LLVMGetInsertBlock(builder);
        LLVMAddIncoming(last, &pause, &resume, 1);
        LLVMBuildBr(builder, LLVMGetInstructionParent(last));
    }
    LLVMPositionBuilderAtEnd(builder, finished);
}

static void read_geometry(Worker *worker) {
    Unit *unit = worker->unit;
    Ref block = worker->arguments[STEP_BLOCK];
    worker->threads = constant_i32(unit, 1);
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        int64_t offset = GEOMETRY_OFFSET + axis * (int64_t)sizeof(int32_t);
        int fixed = worker->variant->fixed_block[axis];
        Ref size = fixed ? constant_i32(unit, fixed)
                         : load_at(unit, unit->i32, block,
                                   offset + (int64_t)sizeof(int32_t[MAX_GRID_RANK]));
        coordinates(worker, COORDINATE_GROUP_COUNT)[axis] = load_at(unit, unit->i32, block, offset);
        coordinates(worker, COORDINATE_LOCAL_SIZE)[axis] = size;
        worker->threads = LLVMBuildMul(unit->builder, worker->threads, size, "");
    }
}

static void run_blocks(Worker *worker) {
    Unit *unit = worker->unit;
    LLVMBuilderRef builder = unit->builder;
    LLVMPositionBuilderAtEnd(builder, next_block(worker));
    worker->arguments[STEP_BLOCK] = LLVMGetParam(worker->function, 0);
    worker->arguments[STEP_SCRATCH] = LLVMGetParam(worker->function, 3);
    read_geometry(worker);
    Ref item = begin_count(worker, LLVMGetParam(worker->function, 1));
    Ref rest = item;
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        Ref count = LLVMBuildZExt(builder, coordinates(worker, COORDINATE_GROUP_COUNT)[axis],
                                  unit->i64, "");
        coordinates(worker, COORDINATE_GROUP_ID)[axis] =
            LLVMBuildTrunc(builder, LLVMBuildURem(builder, rest, count, ""), unit->i32, "");
        rest = LLVMBuildUDiv(builder, rest, count, "");
    }
    step_threads(worker, constant_i32(unit, 0), false);
    if (worker->variant->pauses)
        resume_until_finished(worker);
    end_count(worker, item, LLVMGetParam(worker->function, 2));
    LLVMBuildRetVoid(builder);
}

void lower_worker(Unit *unit, const KernelPlan *kernel, const Variant *variant) {
    LLVMTypeRef types[] = {unit->pointer, unit->i64, unit->i64, unit->pointer};
    Ref function = add_function(unit, variant, "",
                                LLVMFunctionType(unit->nothing, types, COUNT_OF(types), false));
    add_attribute(unit, function, 1, "noalias");
    if (!kernel->kernel->over.count) {
        run_blocks(&(Worker){.unit = unit,
                             .variant = variant,
                             .function = function,
                             .step = lower_step(unit, kernel, variant)});
        return;
    }
    Emitter emitter = emitter_open(unit, kernel, variant, function);
    emitter.block = LLVMGetParam(function, 0);
    emitter.coordinates[COORDINATE_ITEM][0] = LLVMGetParam(function, 1);
    emitter.coordinates[COORDINATE_ITEM][1] = LLVMGetParam(function, 2);
    emitter.scratch = LLVMGetParam(function, 3);
    emit_body(&emitter);
}
