// Lowers the steps of a pipeline's stub, and gives its scratch memory back on every way out.
#include "lower/unit.h"

#include "base/text.h"

#include <kiln/abi.h>

static Ref call_step(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    Ref *arguments = NEW_ARRAY(unit->arena, Ref, inst->count + 1);
    arguments[0] = emitter->queue;
    for (int i = 0; i < inst->count; i++) {
        Ref value = value_of(emitter, inst->operands[i]);
        bool is_pointer = inst->operands[i]->type == SCALAR_U64;
        arguments[i + 1] =
            is_pointer ? LLVMBuildIntToPtr(unit->builder, value, unit->pointer, "") : value;
    }
    if (inst->call->kernel)
        return call_function(unit, import_step(unit, inst->call->kernel), 2,
                             (Ref[]){emitter->queue, inst->count ? arguments[1] : emitter->block});
    return call_named(unit, inst->call->function, unit->i32, inst->count + 1, arguments);
}

// Follows the message of a failure.
static const char *describe_site(Arena *arena, const Site *site) {
    Text text = {.arena = arena};
    for (const Site *inner = NULL; site; inner = site, site = site->caller) {
        Position position = span_position(site->span);
        text_printf(&text, "\n%s:%d:%d: note: ", site->span.file->name, position.line,
                    position.column);
        if (inner)
            text_printf(&text, "`%s` is called here", inner->function);
        else
            text_printf(&text, "in `%s`", span_excerpt(arena, site->span));
    }
    return text_string(&text);
}

void emit_step(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    if (!inst->call->kernel && !inst->call->function)
        return;
    Ref status = call_step(emitter, inst);
    LLVMBasicBlockRef failed = new_block(emitter);
    branch_unless(emitter, LLVMBuildIsNull(unit->builder, status, ""), failed);
    LLVMBasicBlockRef next = LLVMGetInsertBlock(unit->builder);
    LLVMPositionBuilderAtEnd(unit->builder, failed);
    Ref arguments[] = {status,
                       import_text(unit, string_bytes(describe_site(unit->arena, inst->site)))};
    LLVMBuildRet(unit->builder, call_named(unit, "kiln_rt_add_note", unit->i32, 2, arguments));
    LLVMPositionBuilderAtEnd(unit->builder, next);
}

void finish_pipeline(Emitter *emitter) {
    Unit *unit = emitter->unit;
    const Memory *memory = emitter->body->scratch;
    Ref scratch = memory ? emitter->memories[memory->id] : NULL;
    if (!scratch)
        return;
    LLVMPositionBuilderBefore(unit->builder, LLVMGetBasicBlockTerminator(emitter->entry));
    LLVMBuildMemSet(unit->builder, scratch, LLVMConstNull(unit->i8),
                    constant_i64(unit, memory->size), (unsigned)memory->alignment);
    LLVMBasicBlockRef way_out = new_block(emitter);
    LLVMPositionBuilderAtEnd(unit->builder, way_out);
    Ref status = LLVMBuildPhi(unit->builder, unit->i32, "");
    for (LLVMBasicBlockRef block = emitter->entry; block != way_out;
         block = LLVMGetNextBasicBlock(block)) {
        Ref end = LLVMGetBasicBlockTerminator(block);
        if (LLVMGetInstructionOpcode(end) != LLVMRet)
            continue;
        LLVMAddIncoming(status, (Ref[]){LLVMGetOperand(end, 0)}, &block, 1);
        LLVMInstructionEraseFromParent(end);
        LLVMPositionBuilderAtEnd(unit->builder, block);
        LLVMBuildBr(unit->builder, way_out);
    }
    LLVMPositionBuilderAtEnd(unit->builder, way_out);
    Ref arguments[] = {emitter->queue, scratch,
                       constant_i32(unit, memory->size / (int64_t)sizeof(kiln_rt_scratch))};
    call_named(unit, "kiln_rt_finish", unit->nothing, COUNT_OF(arguments), arguments);
    LLVMBuildRet(unit->builder, status);
}
