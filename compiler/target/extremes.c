// LLVM 22 vectorises a loop of minimumnum, for which -0 is the lesser zero, and then joins the
// lanes with an intrinsic that may give either zero. So the lanes are joined here instead.
#include "target/extremes.h"

#include <llvm-c/Core.h>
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

void mend_extremes(LLVMModuleRef module) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        unsigned id = LLVMGetIntrinsicID(function);
        if (id == intrinsic_id("llvm.vector.reduce.fmin"))
            replace_calls(module, function, "llvm.minimumnum");
        else if (id == intrinsic_id("llvm.vector.reduce.fmax"))
            replace_calls(module, function, "llvm.maximumnum");
    }
}
