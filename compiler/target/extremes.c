// Mends two mistakes that LLVM 22 makes with minimumnum and maximumnum on the host.
#include "target/extremes.h"

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <string.h>

static LLVMValueRef lane_of(LLVMBuilderRef builder, LLVMValueRef vector, unsigned lane) {
    LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(vector)));
    return LLVMBuildExtractElement(builder, vector, LLVMConstInt(i32, lane, 0), "");
}

static LLVMValueRef join(LLVMBuilderRef builder, LLVMValueRef extreme, LLVMValueRef vector,
                         unsigned first, unsigned count) {
    if (count == 1)
        return lane_of(builder, vector, first);
    LLVMValueRef halves[2];
    halves[0] = join(builder, extreme, vector, first, count / 2);
    halves[1] = join(builder, extreme, vector, first + count / 2, count - count / 2);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(extreme), extreme, halves, 2, "");
}

static unsigned intrinsic_id(const char *name) {
    return LLVMLookupIntrinsicID(name, strlen(name));
}

// After vectorising a loop of them, it joins the lanes with an intrinsic that may give either zero.
static void replace_calls(LLVMModuleRef module, LLVMValueRef function, const char *name) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    while (LLVMGetFirstUse(function)) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(function));
        LLVMValueRef vector = LLVMGetOperand(call, 0);
        LLVMTypeRef type = LLVMTypeOf(call);
        LLVMValueRef extreme = LLVMGetIntrinsicDeclaration(module, intrinsic_id(name), &type, 1);
        LLVMPositionBuilderBefore(builder, call);
        LLVMReplaceAllUsesWith(
            call, join(builder, extreme, vector, 0, LLVMGetVectorSize(LLVMTypeOf(vector))));
        LLVMInstructionEraseFromParent(call);
    }
    LLVMDisposeBuilder(builder);
}

// With AVX-512, a scalar's NaN wins if the other operand is known to be a number. A fence, which
// costs nothing, hides what is known.
static void fence_operands(LLVMModuleRef module, LLVMValueRef function) {
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        return;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    LLVMValueRef fence =
        LLVMGetIntrinsicDeclaration(module, intrinsic_id("llvm.arithmetic.fence"), &type, 1);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMGetUser(use);
        LLVMPositionBuilderBefore(builder, call);
        for (unsigned i = 0; i < 2; i++) {
            LLVMValueRef operand = LLVMGetOperand(call, i);
            LLVMSetOperand(
                call, i,
                LLVMBuildCall2(builder, LLVMGlobalGetValueType(fence), fence, &operand, 1, ""));
        }
    }
    LLVMDisposeBuilder(builder);
}

void mend_extremes(LLVMModuleRef module, const char *cpu) {
    bool has_avx512 = strcmp(cpu, "x86-64-v4") == 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        unsigned id = LLVMGetIntrinsicID(function);
        if (id == intrinsic_id("llvm.vector.reduce.fmin"))
            replace_calls(module, function, "llvm.minimumnum");
        else if (id == intrinsic_id("llvm.vector.reduce.fmax"))
            replace_calls(module, function, "llvm.maximumnum");
    }
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function && has_avx512;
         function = LLVMGetNextFunction(function)) {
        unsigned id = LLVMGetIntrinsicID(function);
        if (id == intrinsic_id("llvm.minimumnum") || id == intrinsic_id("llvm.maximumnum"))
            fence_operands(module, function);
    }
}
