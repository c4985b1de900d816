// What the files that make LLVM IR share.
#pragma once

#include "lower/lower.h"

typedef LLVMValueRef Ref;

enum { SPACE_GENERIC_ID = 0, SPACE_GLOBAL_ID = 1, SPACE_SHARED_ID = 3 };

typedef struct Debug Debug;

// One kernel for one target, as an LLVM module.
typedef struct Unit {
    Arena *arena;
    Machine *machine;
    const Plan *plan;
    bool on_gpu;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef i1, i8, i16, i32, i64, pointer, nothing;
    Table constants; // by their data
    Debug *debug;    // NULL without -g
    // On the host.
    Ref name, messages, code_record;
    ResolutionList imports;
} Unit;

// One LLVM function, made from one body.
typedef struct Emitter {
    Unit *unit;
    LLVMBuilderRef builder;
    const KernelPlan *kernel;
    const Variant *variant; // NULL in a stub
    const Body *body;
    Ref function;
    LLVMBasicBlockRef entry;   // holds allocas and what is read once; it is ended last
    Ref *values;               // by number
    LLVMBasicBlockRef *exits;  // of blocks and loops, by number
    Ref *registers, *memories; // by id
    Ref *slots;
    Ref block;    // the launch's arguments, or a stub's
    Ref queue;    // in a stub
    Ref finished; // what a thread returns when it stops; NULL returns nothing
    // On the CPU.
    Ref scratch, thread, resumes, coordinates[COORDINATE_ITEM + 1][MAX_GRID_RANK];
    LLVMMetadataRef independent; // the access group of the loop that is being made, or NULL
    // Where failed checks go.
    LLVMBasicBlockRef fault;
    Ref fault_message, fault_values[CHECK_VALUES + MAX_RANK];
} Emitter;

// ---- unit.c
Unit unit_open(Machine *machine, const Plan *plan);
void unit_close(Unit *unit);
LLVMTypeRef value_type(const Unit *unit, Scalar type);  // bf16 and fp8 are integers
LLVMTypeRef stored_type(const Unit *unit, Scalar type); // bool is an i8
Ref constant_i32(const Unit *unit, int64_t value);
Ref constant_i64(const Unit *unit, int64_t value);
Ref private_global(Unit *unit, Ref value, unsigned space, unsigned alignment);
Ref private_bytes(Unit *unit, const void *bytes, size_t size, unsigned space);
Ref private_string(Unit *unit, const char *text);
Ref constant_record(const Unit *unit, Ref *members, int count);
// A pointer to the items; null if there are none.
Ref constant_array(Unit *unit, Ref *items, int count);
void add_attribute(const Unit *unit, Ref function, LLVMAttributeIndex index, const char *name);
void add_text_attribute(const Unit *unit, Ref function, const char *name, const char *value);
LLVMMetadataRef metadata_text(const Unit *unit, const char *text);
LLVMMetadataRef metadata_list(const Unit *unit, LLVMMetadataRef *items, int count);
void set_metadata(const Unit *unit, Ref instruction, const char *kind, LLVMMetadataRef node);
Ref call_function(Unit *unit, Ref function, int count, Ref *arguments);
// Declares the function from the arguments' types, if need be.
Ref call_named(Unit *unit, const char *name, LLVMTypeRef result, int count, Ref *arguments);
// `overload` is the type that an overloaded intrinsic is wanted for, else NULL.
Ref call_intrinsic(Unit *unit, const char *name, LLVMTypeRef overload, int count, Ref *arguments);
Ref byte_offset(Unit *unit, Ref pointer, int64_t bytes);
Ref load_at(Unit *unit, LLVMTypeRef type, Ref pointer, int64_t bytes);
Ref store_at(Unit *unit, Ref value, Ref pointer, int64_t bytes);

// ---- region.c
// Starts the function's entry block, and leaves the builder in the block after it.
Emitter emitter_open(Unit *unit, const KernelPlan *kernel, const Variant *variant, Ref function);
// Lowers the body and finishes the function.
void emit_body(Emitter *emitter);
LLVMBasicBlockRef new_block(const Emitter *emitter);
Ref new_alloca(Emitter *emitter, LLVMTypeRef type, unsigned alignment);
void weigh_branch(const Unit *unit, Ref branch, int taken, int not_taken);
void branch_unless(Emitter *emitter, Ref condition, LLVMBasicBlockRef rarely);
// `group` is the access group of an independent loop's loads and stores.
void hint_loop(const Unit *unit, Ref back_edge, const Loop *loop, LLVMMetadataRef group,
               int interleaving);
void stop_thread(Emitter *emitter);
Ref register_address(Emitter *emitter, const Register *reg);

// ---- leaf.c, arithmetic.c, convert.c, math.c
Ref emit_constant(Unit *unit, const Inst *inst);
Ref value_of(Emitter *emitter, const Inst *inst);
Ref input_value(Emitter *emitter, Input input, Scalar type);
Ref coordinate_value(Emitter *emitter, Coordinate coordinate, int axis);
Ref emit_arithmetic(Emitter *emitter, const Inst *inst);
// The same on given operands, which may be vectors unless it converts.
Ref emit_on_values(Emitter *emitter, const Inst *inst, const Ref *operands);
Ref emit_conversion(Unit *unit, Ref value, Scalar from, Scalar to);
Ref emit_extreme(Unit *unit, bool is_min, Scalar type, Ref left, Ref right);
Ref emit_math(Emitter *emitter, const Inst *inst);
const char *math_intrinsic(Primitive which);
Ref call_libm(Unit *unit, const Inst *inst, Ref *operands);

// ---- cpu_math.c, lanes.c
// Whether the prelude works out this instruction, in the function that is being made.
bool has_cpu_math(const Unit *unit, const Inst *inst);
Ref call_cpu_math(Unit *unit, const Inst *inst, Ref *operands);
// How many vectors a pass of an OP_LOOP should take for the sake of those calls, or 0.
int interleaving_for_math(Unit *unit, const Inst *loop);
// Keeps LLVM from dropping the forms that nothing calls yet. For a unit that is complete.
void keep_cpu_math(Unit *unit);
// `count` lanes from `start` on, of two vectors end to end.
Ref take_lanes(Unit *unit, Ref first, Ref second, unsigned start, unsigned count);
// For a body from build_function. The function's type gives the lanes, and a mask may come last.
void lower_for_lanes(Unit *unit, const Body *body, Ref function);

// ---- half.c
// Whether the function that is being made has no fused products, and needs the two below.
bool is_for_old_x86(const Unit *unit);
Ref widen_f16(Unit *unit, Ref value);
Ref narrow_to_f16(Unit *unit, Ref value);
Ref widen_fp8(Unit *unit, Ref value, Scalar from);
Ref narrow_to_fp8(Unit *unit, Ref value, Scalar to);

// ---- access.c, atomic.c, gpu.c, fault.c, print.c
Ref memory_base(Emitter *emitter, const Memory *memory);
Ref address_of(Emitter *emitter, const Inst *access);
// Says that an access touches only what has this name.
void set_alias_class(const Unit *unit, Ref access, const char *name, int id);
Ref emit_load(Emitter *emitter, const Inst *inst);
void emit_store(Emitter *emitter, const Inst *inst);
void emit_prefetch(Emitter *emitter, const Inst *inst);
Ref emit_atomic(Emitter *emitter, const Inst *inst);
void emit_fence(Unit *unit, const char *scope);
Ref emit_sync(Emitter *emitter, const Inst *inst);
Ref emit_pause(Emitter *emitter, const Inst *inst);
void emit_check(Emitter *emitter, const Inst *inst);
// Where only earlier launches matter, a cached value will do, and `afresh` is false.
Ref is_faulted(Emitter *emitter, bool afresh);
void emit_watch(Emitter *emitter, const Inst *inst);
void finish_faults(Emitter *emitter);
void emit_print(Emitter *emitter, const Inst *inst);

// ---- ptx.c
Ref emit_ptx(Emitter *emitter, const Inst *inst);
Ref emit_ptx_result(Emitter *emitter, const Inst *extract);

// ---- turn.c
void emit_turn(Emitter *emitter, const Inst *inst);

// ---- debug.c
void debug_open(Unit *unit);
void debug_close(Unit *unit);
void debug_function(const Emitter *emitter);
// Attributes what follows to a site, or with NULL to no line.
void debug_locate(const Emitter *emitter, const Site *site);
void debug_instruction(Emitter *emitter, const Inst *inst);
// Calls `kiln_faulted`, where a debugger can stop with the thread's variables still in place.
void debug_fault(const Emitter *emitter);

// ---- probe.c
void emit_probe(Emitter *emitter, const Inst *inst);
// A pointer to a kiln_rt_manifest.
Ref manifest_record(Unit *unit, const Variant *variant);

// ---- worker.c, host.c
void lower_worker(Unit *unit, const KernelPlan *kernel, const Variant *variant);
// With the type of a kiln_rt_entry.
Ref add_stub_function(const Unit *unit, const char *name);
Ref emit_host_call(Emitter *emitter, const Inst *inst);

// ---- pipeline.c
void emit_step(Emitter *emitter, const Inst *inst);
// For a stub that is complete. It does nothing to a kernel's.
void finish_pipeline(Emitter *emitter);

// ---- imports.c
// For text that may hold a line number. It gets a closing NUL.
Ref import_text(Unit *unit, Bytes text);
Ref import_messages(const Unit *unit);
// The entry of a kernel that a pipeline launches.
Ref import_step(Unit *unit, const Kernel *kernel);
// An array of kiln_rt_image, or null.
Ref import_images(Unit *unit, ImageKindList images);
