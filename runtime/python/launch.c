// The part of a Python call that happens at every launch. Plans, and all errors but libkiln's, are
// made in kiln/_kiln.
#include "plan.h"

#include <stdlib.h>

// One call.
typedef struct Call {
    const Plan *plan;
    PyObject *values;
    Argument *arguments;
    ssize_t count;
} Call;

// ---- PyTorch's records. Each of these is false after an exception too.

static bool is_given_tensor(const Slot *slot) {
    return slot->kind == SLOT_TORCH && !slot->make;
}

static bool is_unwatched(const Call *call) {
    const Torch *torch = call->plan->torch;
    PyObject *level = PyObject_GetAttr(torch->forward_mode, attribute_names._current_level);
    bool has_no_duals = level && PyLong_AsLongLong(level) < 0;
    Py_DecRef(level);
    if (!has_no_duals)
        return false;
    for (ssize_t i = 0, count = PyTuple_Size(torch->watchers); i < count; i++)
        if (!is_false(PyObject_CallNoArgs(PyTuple_GetItem(torch->watchers, i))))
            return false;
    return is_false(PyObject_CallObject(torch->any_requires_grad, call->values)) ||
           (!PyErr_Occurred() && is_false(PyObject_CallNoArgs(torch->is_grad_enabled)));
}

static bool increment_versions(const Call *call) {
    const Slot *slots = call->plan->slots;
    ssize_t count = 0;
    for (ssize_t i = 0; i < call->count; i++)
        count += is_given_tensor(&slots[i]) && slots[i].is_written;
    if (!count)
        return true;
    PyObject *tensors = PyTuple_New(count);
    for (ssize_t i = 0; tensors && i < call->count; i++)
        if (is_given_tensor(&slots[i]) && slots[i].is_written) {
            PyObject *tensor = PyTuple_GetItem(call->values, i);
            Py_IncRef(tensor);
            PyTuple_SetItem(tensors, --count, tensor);
        }
    bool done = tensors && is_false(PyObject_CallFunctionObjArgs(
                               call->plan->torch->increment_versions, tensors, NULL));
    Py_DecRef(tensors);
    return done;
}

// ---- The launch.

// Runs without Python's lock, since a stub may wait.
static kiln_status call_stub(const Call *call, kiln_queue *queue, const void **pointers) {
    const Slot *slots = call->plan->slots;
    kiln_status status = KILN_OK;
    for (ssize_t i = 0; i < call->count && status == KILN_OK; i++) {
        Argument *next = &call->arguments[i];
        if (slot_is_buffer(&slots[i]))
            status = (next->is_known ? kiln_untyped_wrap_known : kiln_untyped_wrap)(
                queue, &next->buffer, (uint32_t)slots[i].rank, (uint32_t)slots[i].size,
                next->address, next->buffer.shape, next->buffer.strides);
    }
    if (status == KILN_OK)
        status = call->plan->entry(queue, pointers);
    if (call->plan->waits) {
        // Also after a refusal: a pipeline may have started work on memory that Python can free.
        kiln_status waited = kiln_sync(queue);
        status = waited == KILN_OK ? status : waited;
    }
    for (ssize_t i = 0; i < call->count; i++)
        if (slot_is_buffer(&slots[i]))
            kiln_untyped_free(queue, &call->arguments[i].buffer, (uint32_t)slots[i].rank,
                              (uint32_t)slots[i].size);
    return status;
}

// False after an exception.
static bool ask_for_handle(PyObject *function, void **handle) {
    PyObject *number = PyObject_CallNoArgs(function);
    *handle = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_DecRef(number);
    return number;
}

// These return RAISED or a kiln_status.
static int find_queue(const Plan *plan, kiln_queue **queue) {
    void *handle, *stream;
    if (!ask_for_handle(plan->queue, &handle))
        return RAISED;
    *queue = handle;
    if (!plan->stream)
        return KILN_OK;
    return ask_for_handle(plan->stream, &stream) ? (int)kiln_follow_stream(*queue, stream) : RAISED;
}

static int start(const Call *call) {
    const Plan *plan = call->plan;
    kiln_queue *queue;
    int outcome = find_queue(plan, &queue);
    if (outcome)
        return outcome;
    const void *pointers[call->count + 1];
    for (ssize_t i = 0; i < call->count; i++) {
        const Argument *argument = &call->arguments[i];
        bool is_packed = argument->owned && !slot_is_buffer(&plan->slots[i]);
        pointers[i] = is_packed ? (const void *)PyBytes_AsString(argument->owned) : argument;
    }
    PyThreadState *thread = PyEval_SaveThread();
    kiln_status status = call_stub(call, queue, pointers);
    PyEval_RestoreThread(thread);
    // A pipeline may be refused after its first steps have run.
    bool may_have_written = status != KILN_ERROR_ARGUMENT || plan->is_pipeline;
    return plan->torch && may_have_written && !increment_versions(call) ? RAISED : (int)status;
}

// Buffers go first: until they fit, the plan may be for another instance, whose complaints about a
// value would be wrong.
static int choose_plan(Call *call, PyObject *plans) {
    int outcome = MISFIT;
    for (ssize_t i = 0, count = PyTuple_Size(plans); i < count && outcome; i++) {
        call->plan = PyLong_AsVoidPtr(PyTuple_GetItem(plans, i));
        outcome = read_given_buffers(call->plan, call->values, call->arguments, call->count);
    }
    return outcome;
}

static int read_and_start(Call *call, PyObject *plans, bool is_admitted) {
    int outcome = choose_plan(call, plans);
    const Plan *plan = call->plan;
    if (!outcome && plan->torch && !is_admitted && !is_unwatched(call))
        outcome = PyErr_Occurred() ? RAISED : WATCHED;
    if (!outcome)
        outcome = read_values(plan, call->values, call->arguments, call->count);
    if (!outcome)
        outcome = make_outputs(plan, call->values, call->arguments, call->count);
    return outcome ? outcome : start(call);
}

// None, the one output that was made, or a tuple of them.
static PyObject *gather_made(const Call *call) {
    PyObject *made[call->count + 1];
    ssize_t count = 0;
    made[0] = call->plan->none;
    for (ssize_t i = 0; i < call->count; i++)
        if (call->plan->slots[i].make)
            made[count++] = call->arguments[i].owned;
    if (count < 2) {
        Py_IncRef(made[0]);
        return made[0];
    }
    PyObject *tuple = PyTuple_New(count);
    for (ssize_t i = 0; tuple && i < count; i++) {
        Py_IncRef(made[i]);
        PyTuple_SetItem(tuple, i, made[i]);
    }
    return tuple;
}

static bool has_unheard_fault(PyObject *queues) {
    for (ssize_t i = 0, count = PyList_Size(queues); i < count; i++)
        if (kiln_has_fault(PyLong_AsVoidPtr(PyList_GetItem(queues, i))))
            return true;
    return false;
}

// launch(the addresses of plans, values, is_admitted) -> what was made, or an int if it failed
static PyObject *launch(PyObject *watched, PyObject *const *operands, ssize_t operand_count) {
    (void)operand_count;
    if (has_unheard_fault(watched))
        return PyLong_FromLongLong(UNHEARD);
    ssize_t count = PyTuple_Size(operands[1]);
    Argument arguments[count + 1];
    for (ssize_t i = 0; i < count; i++)
        arguments[i] = (Argument){0};
    Call call = {NULL, operands[1], arguments, count};
    int outcome = read_and_start(&call, operands[0], PyObject_IsTrue(operands[2]));
    PyObject *result = outcome == RAISED ? NULL
                       : outcome         ? PyLong_FromLongLong(outcome)
                                         : gather_made(&call);
    for (ssize_t i = 0; i < count; i++)
        Py_DecRef(arguments[i].owned);
    return result;
}

// Called through ctypes, once. What it returns is called directly, which costs far less.
// NOLINTNEXTLINE(misc-use-internal-linkage): found by its name
__attribute__((visibility("default"))) PyObject *kiln_python_launch_function(PyObject *watched) {
    static PyMethodDef definition = {
        "launch", (PyObject * (*)(PyObject *, PyObject *))(void (*)(void))launch, METH_FASTCALL};
#define X(name) attribute_names.name = PyUnicode_InternFromString(#name);
    NAMES(X)
#undef X
    return PyErr_Occurred() ? NULL : PyCMethod_New(&definition, watched, NULL, NULL);
}

// The C library lets a handler call exit, and then goes on with the others.
static void fail_unless_failing(int status, void *unused) {
    (void)unused;
    if (status == EXIT_SUCCESS)
        exit(EXIT_FAILURE);
}

// Python's own exit handlers cannot change the status, short of skipping the rest of them and the
// flushing of its files. This one runs after all that.
// NOLINTNEXTLINE(misc-use-internal-linkage): found by its name
__attribute__((visibility("default"))) void kiln_python_fail_at_exit(void) {
    on_exit(fail_unless_failing, NULL);
}
