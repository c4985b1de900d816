// Explains a name that means nothing: a habit from another language, or a misspelling.
#include "check/common/value.h"

#include <string.h>

// Each search for a likely name reads every name in scope.
enum { MOST_SUGGESTIONS = 100 };

static const char text_message[] =
    "a kernel cannot allocate text, so there are no strings to build "
    "or join";
static const char text_fix[] = "write into a u8 array instead: format(buffer, \"%d\", value)";

static const struct {
    const char *names, *message, *fix;
} habits[] = {
    {"malloc calloc realloc free alloca cudaMalloc cudaFree", "a kernel cannot allocate memory",
     "declare a local array, as in f32 a[16]; or pass a buffer for scratch"},
    {"str string String to_string itoa sprintf snprintf strcat strcpy chr", text_message, text_fix},
    {"memcpy memset memmove", "there are no pointers to copy or fill through",
     "write a loop; fixed arrays and structs copy with =, and local arrays start at zero"},
    {"NULL nullptr None", "there are no pointers, and so no null", NULL},
    {"cuda numba", "`cuda.` is Numba's",
     "cuda.grid(1) is get_global_id(0), cuda.threadIdx.x is threadIdx.x, and cuda.syncthreads() is "
     "barrier()"},
    {"math np numpy cmath", "there are no Python modules",
     "call the function by its plain name, as in sqrt(x)"},
    {"tl triton program_id num_programs", "this name is Triton's",
     "`tiles: {r: m by 64}` gives each tile's start, and the window x[r +: 64] loads or stores it "
     "with no mask"},
    {"True False", "`True` and `False` are Python's", "write true or false"},
    {"range", "`range` is Python's",
     "write for (i64 i = 0; i < n; i++); `over` and `tiles` take the count alone, as in {i: n}"},
    {"pass", "`pass` is Python's", "write {}"},
    {"print puts cout", "the only way to print is printf", "write printf(\"%d\\n\", value);"},
    {"syncthreads sync_threads", "the barrier has another name",
     "write barrier() or __syncthreads()"},
    {"CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE", "a barrier orders all memory, and takes no flags",
     "write barrier()"},
    {"rand srand curand curand_init curand_uniform curandState",
     "there is no built-in random state", "import std/random, which has Philox and Sobol states"},
    {"exit abort __trap", "a kernel cannot end the program",
     "return ends this thread, and assert(false) reports a fault"},
    {"__ldg", "there is no need for __ldg", "read x[i]: an `in` buffer is already read-only"},
    {"__int2float_rn __uint2float_rn __double2float_rn __double2half __int2half_rn",
     "conversions are written as casts", "write (f32)x, (f16)x or (bf16)x"},
    {"__float2int_rn __float2int_rz __float2int_ru __float2int_rd __float2uint_rn __double2int_rn "
     "lrint lrintf lround lroundf",
     "a conversion that rounds is a function and a cast",
     "write (i32)rint(x), or use floor, ceil or round; a cast alone truncates"},
    {"__hadd __hsub __hmul __hdiv __hfma __hneg __hadd2 __hsub2 __hmul2 __hfma2",
     "half precision needs no special functions", "use + - * / and fma, on f16 or f16x2"},
    {"mad", "a multiply-add has another name", "write fma(x, y, z), or x * y + z"},
    {"__mul24 __umul24 mul24", "a product of 24-bit numbers needs no function", "write x * y"},
    {"INT8_MIN INT8_MAX INT16_MIN INT16_MAX INT32_MIN INT32_MAX INT64_MIN INT64_MAX UINT8_MAX "
     "UINT16_MAX UINT32_MAX UINT64_MAX LONG_MIN LONG_MAX LLONG_MIN LLONG_MAX ULONG_MAX ULLONG_MAX "
     "SIZE_MAX",
     "a type's limits are asked of the type", "write max_value(i64), min_value(i16) and so on"},
    {"HUGE_VAL HUGE_VALF CUDART_INF CUDART_INF_F inf", "infinity has another name",
     "write INFINITY"},
    {"M_PI_2 M_PI_4 M_1_PI M_2_PI M_SQRT2 M_SQRT1_2 M_LN2 M_LN10 M_LOG2E M_LOG10E",
     "of C's mathematical constants, there are only M_PI and M_E",
     "work it out, as in M_PI / 2 or sqrt(2.0), which costs nothing at run time"},
    {"clock clock64", "a kernel has no clock",
     "time launches with events, or with `kiln run --time`"},
    {"__half_as_short __half_as_ushort __short_as_half __ushort_as_half as_int as_uint as_float",
     "bits are reinterpreted with bitcast", "write bitcast(i32, x) or bitcast(f32, x)"},
    {"atomicInc atomicDec atomic_inc atomic_dec", "there is no atomic increment or decrement",
     "write atomic_add(counter[i], 1)"},
    {"real imag creal cimag", "the parts of a complex number are its members",
     "write z.real or z.imag; real(T) takes a type"},
    {"complex", "a complex number is made by its type",
     "write c64(re, im) or c128(re, im); complex(T) takes a type"},
    {"make_float3 make_int3 float3 int3 uint3 uchar3 double3 f32x3 i32x3 u32x3 u8x3 f64x3",
     "a vector has 2, 4, 8 or 16 lanes", "use an array such as f32[3], or a struct"},
    {"dim3", "there is no dim3",
     "read one axis at a time, as in threadIdx.x; `grid:` and `block:` take lists"},
    {"double4 f64x4 f32x8 i32x8 f32x16", "a vector holds at most 16 bytes",
     "use an array, or several vectors"},
    {"float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 complex64 "
     "complex128",
     "Kiln's types have shorter names than NumPy's", "write f32, i64, u8, c64 and so on"},
    {"cudaDeviceSynchronize cudaMemcpy cudaMemset cudaGetLastError",
     "CUDA's runtime cannot be called from a spec",
     "from C, call kiln_sync, kiln_upload, kiln_download or kiln_fill"},
    {"__shfl __shfl_up __shfl_down __shfl_xor __ballot __any __all",
     "CUDA's warp functions without _sync are gone",
     "write warp_shuffle_down(x, delta), warp_ballot(condition) and so on"},
    {"__syncthreads_count __syncthreads_or __syncthreads_and", "a barrier gives no value",
     "write block_sum(condition), block_max(condition) or block_min(condition)"},
    {"__fadd_rn __fsub_rn __fmul_rn __fdiv_rn __fmaf_rn __dadd_rn __dmul_rn __fsqrt_rn",
     "arithmetic always rounds to nearest",
     "use the operator, sqrt or fma; a cast, as in (f32)(a * b) + c, prevents fusing"},
    {"__saturatef saturate clip", "a value is kept in a range with clamp", "write clamp(x, 0, 1)"},
    {"sincos sincosf __sincosf modf modff frexp frexpf", "no builtin gives two results",
     "use one call for each, such as sin(x) and cos(x)"},
    {"PI pi CUDART_PI CUDART_PI_F", "pi has another name", "write M_PI"},
    {"zeros ones full zeros_like ones_like empty_like", "an array is made by declaring it",
     "write f32 a[n]; for zeros, or in a pipeline or among tiles f32 a[n] = 1; for another value"},
    {"var let", "a declaration starts with its type", "write auto to have the type inferred"},
};

PendingValue *refuse_text(Checker *checker, Span span) {
    return reject(checker, span, text_fix, "%s", text_message);
}

static bool lists_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

const char *did_you_mean(Checker *checker, const char *name, const StringList *candidates) {
    const char *likely = closest_name(name, candidates->items, candidates->count);
    return likely ? phrase(checker, "did you mean `%s`?", likely) : NULL;
}

static void add_symbols(Checker *checker, const Module *module, Role role, StringList *names) {
    SymbolKind wanted = role == ROLE_TYPE ? SYMBOL_STRUCT : SYMBOL_CONSTANT;
    bool launches = role == ROLE_FUNCTION && scale_of(checker)->has_queue;
    LIST_EACH (symbol, &module->symbols)
        if ((*symbol)->kind == (role == ROLE_FUNCTION ? SYMBOL_FUNCTION : wanted) ||
            (launches && (*symbol)->kind == SYMBOL_KERNEL))
            list_push(checker->arena, names, (*symbol)->name);
}

static void add_builtins(Checker *checker, bool called, StringList *names) {
    for (int group = 0; group < builtin_group_count; group++)
        for (int row = 0; row < builtin_groups[group].count; row++) {
            const Builtin *builtin = &builtin_groups[group].rows[row];
            StringList spellings = builtin_names(checker->arena, builtin);
            if (called == (builtin->parameters != NULL) && !(builtin->flags & PRELUDE_ONLY))
                LIST_EACH (spelling, &spellings)
                    list_push(checker->arena, names, *spelling);
        }
}

static void add_array_functions(Checker *checker, bool with_queue, StringList *names) {
    for (int i = 0; i < array_form_count; i++)
        if (with_queue || !array_form_needs_queue((ArrayForm)i))
            list_push(checker->arena, names, array_forms[i]);
    for (int i = 0; i < array_function_count; i++)
        if (with_queue || array_functions[i].reducer)
            list_push(checker->arena, names, array_functions[i].name);
}

static const char *suggest_name(Checker *checker, const char *name, Role role) {
    static const char *const c_types[] = {"int", "unsigned", "long", "float", "double", "size_t"};
    const Module *module = checker->current->symbol->module;
    StringList names = {0};
    if (role == ROLE_TYPE) {
        for (int i = 0; i < SCALAR_COUNT; i++)
            list_push(checker->arena, &names, scalar_info[i].name);
        for (int i = 0; i < COUNT_OF(c_types); i++)
            list_push(checker->arena, &names, c_types[i]);
    } else if (role != ROLE_FUNCTION) {
        LIST_EACH (local, &checker->current->locals)
            if ((*local)->variable.type != type_poison())
                list_push(checker->arena, &names, (*local)->variable.name);
    }
    add_symbols(checker, module, role, &names);
    LIST_EACH (import, &module->imports)
        add_symbols(checker, *import, role, &names);
    if (role == ROLE_FUNCTION || role == ROLE_VALUE)
        add_builtins(checker, role == ROLE_FUNCTION, &names);
    if (role == ROLE_FUNCTION && scale_of(checker)->takes_arrays)
        add_array_functions(checker, scale_of(checker)->has_queue, &names);
    return did_you_mean(checker, name, &names);
}

static bool is_pipeline_function(Checker *checker, const char *name) {
    StringList names = {0};
    add_array_functions(checker, true, &names);
    LIST_EACH (other, &names)
        if (names_equal(*other, name))
            return true;
    return false;
}

static const char *fix_unknown(Checker *checker, const char *name, Role role) {
    const Instance *instance = checker->current;
    if (role == ROLE_FUNCTION && is_pipeline_function(checker, name))
        return scale_of(checker)->takes_arrays
                   ? "only a pipeline has it: call it there and pass the result on, or write a loop"
                   : "only a body can call it";
    if (role == ROLE_FUNCTION && scale_of(checker)->has_tiles && lists_word("matmul mma", name))
        return "write a @ b";
    bool suggests = strlen(name) > 1 && checker->suggestions++ < MOST_SUGGESTIONS;
    const char *likely = suggests ? suggest_name(checker, name, role) : NULL;
    if (likely || role == ROLE_FUNCTION)
        return likely;
    if (role == ROLE_TYPE)
        return strlen(name) > 1 ? NULL : phrase(checker, "list `%s` under `types:`", name);
    if (instance->host && instance->kernel && instance->kernel->is_tiled)
        return phrase(checker,
                      "list `%s` under `constants:` if it is a step; an extent may also be a "
                      "scalar parameter, or the whole of some buffer's extent",
                      name);
    if (instance->host && instance->symbol->kind >= SYMBOL_FUNCTION)
        return phrase(checker, "make `%s` a scalar parameter, or the whole of some buffer's extent",
                      name);
    if (role == ROLE_VALUE && instance->kernel && instance->kernel->geometry != GEOMETRY_OVER &&
        lists_word("i idx index tid gid", name))
        return phrase(checker,
                      "if `%s` is this thread's index, declare it: i64 %s = get_global_id(0); or "
                      "use `over: {%s: n}` as the geometry",
                      name, name, name);
    if (role == ROLE_TARGET)
        return phrase(checker, "declare it with a type, as in auto %s = ...;", name);
    return NULL;
}

// Whether the reader lost a declaration, which may have been of this name.
static bool lost_declarations(const Checker *checker) {
    LIST_EACH (module, &checker->modules)
        if ((*module)->spec->broken)
            return true;
    return false;
}

void refuse_unknown(Checker *checker, const char *name, Span span, Role role) {
    static const char *const nouns[] = {"name", "name", "function", "type"};
    if (!first_refusal(checker, name) || lost_declarations(checker) ||
        (role == ROLE_VALUE && checker->current->extents_lost))
        return;
    for (int i = 0; i < COUNT_OF(habits) && role != ROLE_TARGET; i++)
        if (lists_word(habits[i].names, name)) {
            complain(checker, span, habits[i].fix, "%s", habits[i].message);
            return;
        }
    complain(checker, span, fix_unknown(checker, name, role), "unknown %s `%s`", nouns[role], name);
}
