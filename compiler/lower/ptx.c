// Lowers the instructions that are given as PTX, to inline assembly.
#include "lower/unit.h"

#include <string.h>

static char constraint_for(Scalar type) {
    int size = scalar_info[type].size;
    if (scalar_is_float(type) && size >= 4)
        return size == 4 ? 'f' : 'd';
    return size == 8 ? 'l' : size == 4 ? 'r' : 'h';
}

static const char *constraints_of(Arena *arena, const Inst *inst, int results) {
    Text text = {.arena = arena};
    for (int i = 0; i < results; i++)
        text_printf(&text, ",=%c", constraint_for(inst->type));
    for (int i = 0; i < inst->count; i++)
        if (inst->op == OP_PTX_UPDATE && i < results)
            text_printf(&text, ",%d", i);
        else
            text_printf(&text, ",%c", constraint_for(inst->operands[i]->type));
    if (inst->op != OP_PTX_VALUE)
        text_add(&text, ",~{memory}");
    return text.chars ? text.chars + 1 : "";
}

Ref emit_ptx(Emitter *emitter, const Inst *inst) {
    Unit *unit = emitter->unit;
    int results = inst->type == SCALAR_BOOL ? 0 : inst->elements;
    LLVMTypeRef *members = NEW_ARRAY(unit->arena, LLVMTypeRef, results + 1);
    members[0] = unit->nothing;
    for (int i = 0; i < results; i++)
        members[i] = value_type(unit, inst->type);
    LLVMTypeRef result =
        results > 1 ? LLVMStructTypeInContext(unit->context, members, (unsigned)results, false)
                    : members[0];
    Ref *operands = NEW_ARRAY(unit->arena, Ref, inst->count + 1);
    LLVMTypeRef *types = NEW_ARRAY(unit->arena, LLVMTypeRef, inst->count + 1);
    for (int i = 0; i < inst->count; i++) {
        operands[i] = value_of(emitter, inst->operands[i]);
        types[i] = LLVMTypeOf(operands[i]);
    }
    bool acts = inst->op != OP_PTX_VALUE;
    LLVMTypeRef type = LLVMFunctionType(result, types, (unsigned)inst->count, false);
    const char *constraints = constraints_of(unit->arena, inst, results);
    Ref code = LLVMGetInlineAsm(type, inst->text, strlen(inst->text), constraints,
                                strlen(constraints), acts, false, LLVMInlineAsmDialectATT, false);
    Ref call = LLVMBuildCall2(emitter->builder, type, code, operands, (unsigned)inst->count, "");
    // With a value of 0, `memory` says that it touches none.
    const char *const attributes[] = {"nounwind", acts ? "convergent" : "memory", "willreturn"};
    for (int i = 0; i < COUNT_OF(attributes) - acts; i++) {
        unsigned kind = LLVMGetEnumAttributeKindForName(attributes[i], strlen(attributes[i]));
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                                 LLVMCreateEnumAttribute(unit->context, kind, 0));
    }
    return call;
}

Ref emit_ptx_result(Emitter *emitter, const Inst *extract) {
    return LLVMBuildExtractValue(emitter->builder, value_of(emitter, extract->operands[0]),
                                 (unsigned)extract->element, "");
}
