// Loads one of a kernel's images into a GPU when it is first launched there.
#include "cuda/module.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct Account {
    char chars[1400];
} Account;

__attribute__((format(printf, 2, 3))) static void add(Account *account, const char *format, ...) {
    size_t length = strlen(account->chars);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(account->chars + length, sizeof account->chars - length, format, arguments);
    va_end(arguments);
}

static bool is_tegra(uint32_t capability) {
    return capability == 87 || capability == 88 || capability == 110;
}

// PTX runs on any later GPU. A cubin runs on later ones of its major version, unless it is a
// Tegra's.
static bool may_serve(const kiln_rt_image *image, uint32_t capability) {
    if (image->is_ptx || image->capability >= capability)
        return image->capability <= capability;
    return image->capability / 10 == capability / 10 && !is_tegra(image->capability);
}

// Cubins need no compiling, so they come first; and of each kind, the newest.
static bool is_better(const kiln_rt_image *first, const kiln_rt_image *second) {
    if (!first->is_ptx != !second->is_ptx)
        return !first->is_ptx;
    return first->capability > second->capability;
}

// The best that may serve, of those that are worse than `tried` if that is not NULL.
static const kiln_rt_image *next_image(const kiln_rt_code *code, uint32_t capability,
                                       const kiln_rt_image *tried) {
    const kiln_rt_image *best = NULL;
    for (uint32_t i = 0; i < code->image_count; i++) {
        const kiln_rt_image *image = &code->images[i];
        if (may_serve(image, capability) && (!tried || is_better(tried, image)) &&
            (!best || is_better(image, best)))
            best = image;
    }
    return best;
}

// Asking for the function makes the driver load the code now, and so fail now if it will.
static CudaResult find_function(const Library *library, const kiln_rt_kernel *kernel,
                                Loaded *loaded) {
    CudaResult result =
        kiln_driver.cuLibraryGetKernel(&loaded->kernel, library->handle, kernel->entry);
    return result ? result : kiln_driver.cuKernelGetFunction(&loaded->function, loaded->kernel);
}

static CudaResult try_image(Library *library, const kiln_rt_image *image,
                            const kiln_rt_kernel *kernel) {
    memset(library->log, 0, sizeof library->log);
    library->options[0] = JIT_ERROR_LOG;
    library->option_values[0] = library->log;
    library->options[1] = JIT_ERROR_LOG_SIZE;
    library->option_values[1] = kiln_pointer_to(sizeof library->log - 1);
    CudaResult result =
        kiln_driver.cuLibraryLoadData(&library->handle, image->bytes, library->options,
                                      library->option_values, image->is_ptx ? 2 : 0, NULL, NULL, 0);
    if (result)
        return result;
    library->image = image;
    result = find_function(library, kernel, &library->variants[kernel->index]);
    if (result)
        kiln_driver.cuLibraryUnload(library->handle);
    return result;
}

static kiln_status refuse_images(const Gpu *gpu, const kiln_rt_kernel *kernel,
                                 const Account *attempts) {
    const kiln_rt_code *code = kernel->code;
    const kiln_device_info *info = &gpu->base.info;
    if (info->capability < OLDEST_CAPABILITY)
        return kiln_fail(KILN_ERROR_UNSUPPORTED,
                         "%s: %s (%s) is sm_%d, and Kiln needs sm_%d or later; use \"cpu\"",
                         kernel->name, info->id, info->name, info->capability, OLDEST_CAPABILITY);
    Account images = {""};
    for (uint32_t i = 0; i < code->image_count; i++)
        add(&images, "%s%ssm_%u", i ? ", " : "", code->images[i].is_ptx ? "PTX for " : "",
            code->images[i].capability);
    return kiln_fail(KILN_ERROR_UNSUPPORTED,
                     "%s: module %s has no code that %s (%s, sm_%d, driver for CUDA %d.%d) can "
                     "run. It holds %s. Build it with --arch sm_%d%s.%s",
                     kernel->name, code->module, info->id, info->name, info->capability,
                     info->driver_version / 1000, info->driver_version % 1000 / 10,
                     code->image_count ? images.chars : "only CPU code", info->capability,
                     attempts->chars[0] ? " and a toolkit no newer than the driver" : "",
                     attempts->chars);
}

static kiln_status load_library(const Gpu *gpu, const kiln_rt_kernel *kernel, Library *library) {
    Account attempts = {""};
    uint32_t capability = (uint32_t)gpu->base.info.capability;
    for (const kiln_rt_image *image = NULL;
         (image = next_image(kernel->code, capability, image));) {
        CudaResult result = try_image(library, image, kernel);
        if (!result)
            return KILN_OK;
        if (result == RESULT_OUT_OF_MEMORY)
            return kiln_fail(KILN_ERROR_MEMORY, "%s: %s is out of memory for the code of module %s",
                             kernel->name, gpu->base.info.id, kernel->code->module);
        add(&attempts, "\nThe %s for sm_%u failed with %s%s%s", image->is_ptx ? "PTX" : "cubin",
            image->capability, kiln_result_text(result).chars, library->log[0] ? ": " : "",
            library->log);
    }
    return refuse_images(gpu, kernel, &attempts);
}

static kiln_status need_library(const Gpu *gpu, const kiln_rt_kernel *kernel, Library **result) {
    kiln_rt_code *code = kernel->code;
    if (!code->loaded)
        __atomic_store_n(&code->loaded, calloc(1, sizeof(Libraries)), __ATOMIC_RELEASE);
    Libraries *libraries = code->loaded;
    *result = libraries ? libraries->on[gpu->ordinal] : NULL;
    if (*result)
        return KILN_OK;
    Library *library =
        libraries ? calloc(1, sizeof *library + code->variant_count * sizeof(Loaded)) : NULL;
    if (!library)
        return kiln_fail(KILN_ERROR_MEMORY, "%s: the host is out of memory", kernel->name);
    kiln_status status = load_library(gpu, kernel, library);
    if (status == KILN_OK)
        libraries->on[gpu->ordinal] = *result = library;
    else
        free(library);
    return status;
}

static kiln_status load_kernel(const Gpu *gpu, const Library *library, const kiln_rt_kernel *kernel,
                               Loaded *loaded) {
    CudaResult result = find_function(library, kernel, loaded);
    if (result)
        return kiln_fail(kiln_driver_fail("cuKernelGetFunction", result),
                         "%s: its code did not load: %s", kernel->name,
                         kiln_result_text(result).chars);
    int shared_allowed;
    TRY(CUDA(cuFuncGetAttribute, &loaded->max_threads, FUNCTION_MAX_THREADS, loaded->function));
    TRY(CUDA(cuFuncGetAttribute, &loaded->registers, FUNCTION_REGISTERS, loaded->function));
    TRY(CUDA(cuFuncGetAttribute, &loaded->stack_bytes, FUNCTION_STACK, loaded->function));
    TRY(CUDA(cuFuncGetAttribute, &shared_allowed, FUNCTION_MAX_SHARED, loaded->function));
    loaded->shared_allowed = shared_allowed;
    loaded->epoch = gpu->epoch;
    return KILN_OK;
}

static kiln_status prepare(const Gpu *gpu, const kiln_rt_kernel *kernel, int shared) {
    Library *library;
    kiln_status status = need_library(gpu, kernel, &library);
    if (!library)
        return status;
    Loaded *loaded = &library->variants[kernel->index];
    if (loaded->epoch != gpu->epoch)
        TRY(load_kernel(gpu, library, kernel, loaded));
    // The setting is the kernel's and not the launch's, so lowering it would break other threads.
    if (shared > loaded->shared_allowed) {
        TRY(CUDA(cuKernelSetAttribute, FUNCTION_MAX_SHARED, shared, loaded->kernel, gpu->handle));
        TRY(CUDA(cuFuncSetAttribute, loaded->function, FUNCTION_MAX_SHARED, shared));
        loaded->shared_allowed = shared;
    }
    return KILN_OK;
}

kiln_status kiln_prepare_kernel(const Gpu *gpu, const kiln_rt_kernel *kernel, int shared) {
    pthread_mutex_lock(&load_lock);
    kiln_status status = IN_CONTEXT(gpu->context, prepare(gpu, kernel, shared));
    pthread_mutex_unlock(&load_lock);
    return status;
}

kiln_status kiln_rt_load(kiln_queue *queue, const kiln_rt_kernel *kernel, uint32_t *found) {
    const Gpu *gpu = kiln_gpu_of(queue);
    while (!kiln_find_loaded(gpu, kernel))
        TRY(kiln_prepare_kernel(gpu, kernel, 0));
    const Library *library = ((Libraries *)kernel->code->loaded)->on[gpu->ordinal];
    *found = library->image->capability | (library->image->is_ptx ? KILN_RT_FROM_PTX : 0) |
             (uint32_t)gpu->base.info.processors << KILN_RT_PROCESSORS_SHIFT;
    return KILN_OK;
}

void kiln_rt_unload(kiln_rt_code *code) {
    Libraries *libraries = code->loaded;
    for (int i = 0; libraries && i < MAX_GPUS; i++) {
        Library *library = libraries->on[i];
        if (library)
            kiln_driver.cuLibraryUnload(library->handle);
        free(library);
    }
    free(libraries);
    code->loaded = NULL;
}
