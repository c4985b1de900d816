// Lowers control flow and registers, and hands each other instruction to its file.
#include "lower/unit.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <string.h>

enum { USUAL_WEIGHT = 1 << 20 };

LLVMBasicBlockRef new_block(const Emitter *emitter) {
    return LLVMAppendBasicBlockInContext(emitter->unit->context, emitter->function, "");
}

Emitter emitter_open(Unit *unit, const KernelPlan *kernel, const Variant *variant, Ref function) {
    const Body *body = variant ? variant->body : kernel->stub;
    Emitter emitter = {.unit = unit,
                       .builder = unit->builder,
                       .kernel = kernel,
                       .variant = variant,
                       .body = body,
                       .function = function,
                       .values = NEW_ARRAY(unit->arena, Ref, body->size),
                       .exits = NEW_ARRAY(unit->arena, LLVMBasicBlockRef, body->size),
                       .registers = NEW_ARRAY(unit->arena, Ref, body->registers.count),
                       .memories = NEW_ARRAY(unit->arena, Ref, body->memories.count),
                       .slots = NEW_ARRAY(unit->arena, Ref, variant ? variant->slots.count : 0)};
    add_attribute(unit, function, LLVMAttributeFunctionIndex, "nounwind");
    debug_function(&emitter);
    emitter.entry = new_block(&emitter);
    LLVMPositionBuilderAtEnd(unit->builder, new_block(&emitter));
    return emitter;
}

Ref new_alloca(Emitter *emitter, LLVMTypeRef type, unsigned alignment) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(emitter->builder);
    LLVMPositionBuilderAtEnd(emitter->builder, emitter->entry);
    Ref slot = LLVMBuildAlloca(emitter->builder, type, "");
    if (alignment)
        LLVMSetAlignment(slot, alignment);
    LLVMPositionBuilderAtEnd(emitter->builder, here);
    return slot;
}

void weigh_branch(const Unit *unit, Ref branch, int taken, int not_taken) {
    LLVMMetadataRef weights[] = {metadata_text(unit, "branch_weights"),
                                 LLVMValueAsMetadata(constant_i32(unit, taken)),
                                 LLVMValueAsMetadata(constant_i32(unit, not_taken))};
    set_metadata(unit, branch, "prof", metadata_list(unit, weights, COUNT_OF(weights)));
}

void branch_unless(Emitter *emitter, Ref condition, LLVMBasicBlockRef rarely) {
    LLVMBasicBlockRef next = new_block(emitter);
    weigh_branch(emitter->unit, LLVMBuildCondBr(emitter->builder, condition, next, rarely),
                 USUAL_WEIGHT, 1);
    LLVMPositionBuilderAtEnd(emitter->builder, next);
}

void stop_thread(Emitter *emitter) {
    if (emitter->finished)
        LLVMBuildRet(emitter->builder, emitter->finished);
    else
        LLVMBuildRetVoid(emitter->builder);
}

static bool is_halved(const Register *reg) {
    return !reg->wide && scalar_bits(reg->type) == 64 && scalar_is_integer(reg->type);
}

Ref register_address(Emitter *emitter, const Register *reg) {
    Unit *unit = emitter->unit;
    if (!emitter->registers[reg->id])
        emitter->registers[reg->id] =
            new_alloca(emitter, is_halved(reg) ? unit->i32 : value_type(unit, reg->type), 0);
    return emitter->registers[reg->id];
}

static Ref emit_get(Emitter *emitter, const Register *reg) {
    Ref slot = register_address(emitter, reg);
    Ref value = LLVMBuildLoad2(emitter->builder, LLVMGetAllocatedType(slot), slot, "");
    return is_halved(reg) ? LLVMBuildSExt(emitter->builder, value, emitter->unit->i64, "") : value;
}

static void emit_set(Emitter *emitter, const Register *reg, Ref value) {
    if (is_halved(reg))
        value = LLVMBuildTrunc(emitter->builder, value, emitter->unit->i32, "");
    LLVMBuildStore(emitter->builder, value, register_address(emitter, reg));
}

static void emit_region(Emitter *emitter, const Region *region);

// Returns the branch, or NULL if the region never gets to its end.
static Ref emit_then_go(Emitter *emitter, const Region *region, LLVMBasicBlockRef next) {
    emit_region(emitter, region);
    return region_ends(region) ? NULL : LLVMBuildBr(emitter->builder, next);
}

static void emit_if(Emitter *emitter, const Inst *inst) {
    LLVMBasicBlockRef then = new_block(emitter);
    LLVMBasicBlockRef otherwise = new_block(emitter);
    LLVMBasicBlockRef after = inst->otherwise.count ? new_block(emitter) : otherwise;
    Ref branch =
        LLVMBuildCondBr(emitter->builder, value_of(emitter, inst->operands[0]), then, otherwise);
    if (inst->unlikely)
        weigh_branch(emitter->unit, branch, 1, USUAL_WEIGHT);
    LLVMPositionBuilderAtEnd(emitter->builder, then);
    emit_then_go(emitter, &inst->body, after);
    LLVMPositionBuilderAtEnd(emitter->builder, otherwise);
    if (inst->otherwise.count)
        emit_then_go(emitter, &inst->otherwise, after);
    LLVMPositionBuilderAtEnd(emitter->builder, after);
}

static void emit_block(Emitter *emitter, const Inst *inst) {
    LLVMBasicBlockRef after = emitter->exits[inst->number] = new_block(emitter);
    emit_then_go(emitter, &inst->body, after);
    LLVMPositionBuilderAtEnd(emitter->builder, after);
}

// The C API cannot make an empty node that is distinct, but the parser can.
static LLVMMetadataRef new_access_group(const Unit *unit) {
    static const char text[] = "!group = !{!0}\n!0 = distinct !{}\n";
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", true);
    LLVMModuleRef holder;
    Ref group;
    LLVMParseIRInContext2(unit->context, buffer, &holder, NULL);
    LLVMGetNamedMetadataOperands(holder, "group", &group);
    LLVMDisposeModule(holder);
    LLVMDisposeMemoryBuffer(buffer);
    return LLVMValueAsMetadata(group);
}

static LLVMMetadataRef hint(const Unit *unit, const char *name, LLVMMetadataRef value) {
    return metadata_list(unit, (LLVMMetadataRef[]){metadata_text(unit, name), value},
                         value ? 2 : 1);
}

void hint_loop(const Unit *unit, Ref back_edge, const Loop *loop, LLVMMetadataRef group,
               int interleaving) {
    int unroll = loop->cold ? 1 : loop->unroll;
    LLVMMetadataRef hints[6] = {LLVMTemporaryMDNode(unit->context, NULL, 0)};
    int count = 1;
    if (unroll == 1)
        hints[count++] = hint(unit, "llvm.loop.unroll.disable", NULL);
    else if (unroll > 1)
        hints[count++] =
            hint(unit, "llvm.loop.unroll.count", LLVMValueAsMetadata(constant_i32(unit, unroll)));
    if (loop->cold || loop->lanes)
        hints[count++] =
            hint(unit, "llvm.loop.vectorize.width",
                 LLVMValueAsMetadata(constant_i32(unit, loop->cold ? 1 : loop->lanes)));
    if (loop->lanes)
        hints[count++] = hint(unit, "llvm.loop.vectorize.enable",
                              LLVMValueAsMetadata(LLVMConstInt(unit->i1, 1, false)));
    if (interleaving && !loop->lanes)
        hints[count++] = hint(unit, "llvm.loop.interleave.count",
                              LLVMValueAsMetadata(constant_i32(unit, interleaving)));
    if (loop->independent)
        hints[count++] = hint(unit, "llvm.loop.parallel_accesses", group);
    LLVMMetadataRef node = metadata_list(unit, hints, count);
    LLVMMetadataReplaceAllUsesWith(hints[0], node);
    set_metadata(unit, back_edge, "llvm.loop", node);
}

static void emit_loop(Emitter *emitter, const Inst *inst) {
    LLVMBasicBlockRef head = new_block(emitter);
    LLVMBasicBlockRef after = emitter->exits[inst->number] = new_block(emitter);
    LLVMMetadataRef outer = emitter->independent;
    if (inst->loop->independent)
        emitter->independent = new_access_group(emitter->unit);
    LLVMBuildBr(emitter->builder, head);
    LLVMPositionBuilderAtEnd(emitter->builder, head);
    Ref back_edge = emit_then_go(emitter, &inst->body, head);
    if (back_edge)
        hint_loop(emitter->unit, back_edge, inst->loop, emitter->independent,
                  interleaving_for_math(emitter->unit, inst));
    emitter->independent = outer;
    LLVMPositionBuilderAtEnd(emitter->builder, after);
}

static Ref emit_instruction(Emitter *emitter, const Inst *inst) {
    switch (inst->op) {
    case OP_CONSTANT:
    case OP_INPUT:
    case OP_COORDINATE:
    case OP_FOR: // the passes leave none of these three
    case OP_OVER:
    case OP_ASSUME: break;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_REMAINDER:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_MIN:
    case OP_MAX:
    case OP_MULTIPLY_HIGH:
    case OP_RECIPROCAL:
    case OP_NEGATE:
    case OP_NOT:
    case OP_EQUAL:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_BELOW:
    case OP_SELECT:
    case OP_CONVERT:
    case OP_BITCAST: return emit_arithmetic(emitter, inst);
    case OP_EXTRACT:
        return (inst_is(inst->operands[0], IS_PTX) ? emit_ptx_result : emit_arithmetic)(emitter,
                                                                                        inst);
    case OP_PTX:
    case OP_PTX_UPDATE:
    case OP_PTX_VALUE: return emit_ptx(emitter, inst);
    case OP_ADDRESS:
        return LLVMBuildPtrToInt(emitter->builder, address_of(emitter, inst),
                                 value_type(emitter->unit, inst->type), "");
    case OP_FAULTED: return is_faulted(emitter, true);
    case OP_MATH: return emit_math(emitter, inst);
    case OP_GET: return emit_get(emitter, inst->reg);
    case OP_SET: emit_set(emitter, inst->reg, value_of(emitter, inst->operands[0])); break;
    case OP_LOAD: return emit_load(emitter, inst);
    case OP_STORE: emit_store(emitter, inst); break;
    case OP_ATOMIC: return emit_atomic(emitter, inst);
    case OP_SYNC: return emit_sync(emitter, inst);
    case OP_WATCH: emit_watch(emitter, inst); break;
    case OP_PRINT: emit_print(emitter, inst); break;
    case OP_POINTER:
        return LLVMBuildPtrToInt(emitter->builder, memory_base(emitter, inst->memory),
                                 emitter->unit->i64, "");
    case OP_PREFETCH: emit_prefetch(emitter, inst); break;
    case OP_TURN: emit_turn(emitter, inst); break;
    case OP_CHECK: emit_check(emitter, inst); break;
    case OP_PROBE: emit_probe(emitter, inst); break;
    case OP_CALL: return emit_host_call(emitter, inst);
    case OP_IF: emit_if(emitter, inst); break;
    case OP_BATCH:
    case OP_BLOCK: emit_block(emitter, inst); break;
    case OP_LOOP: emit_loop(emitter, inst); break;
    case OP_BREAK: LLVMBuildBr(emitter->builder, emitter->exits[inst->target->number]); break;
    }
    return NULL;
}

static void emit_region(Emitter *emitter, const Region *region) {
    LIST_EACH (inst, region) {
        debug_instruction(emitter, *inst);
        emitter->values[(*inst)->number] = emit_instruction(emitter, *inst);
    }
}

void emit_body(Emitter *emitter) {
    emit_region(emitter, &emitter->body->root);
    debug_locate(emitter, NULL);
    stop_thread(emitter);
    finish_faults(emitter);
    LLVMPositionBuilderAtEnd(emitter->builder, emitter->entry);
    LLVMBuildBr(emitter->builder, LLVMGetNextBasicBlock(emitter->entry));
}
