// Tests that a call's arguments are like those that a plan was made for, and packs them.
#include "plan.h"

#include <math.h>
#include <string.h>

AttributeNames attribute_names;

static bool has_class(PyObject *value, const Slot *slot) {
    PyObject *class = PyObject_Type(value);
    Py_DecRef(class); // the value keeps it alive
    return class == slot->class;
}

static int64_t number_at(PyObject *tuple, ssize_t position) {
    return PyLong_AsLongLong(PyTuple_GetItem(tuple, position));
}

static PyObject *call_method(PyObject *value, PyObject *name) {
    return PyObject_CallMethodObjArgs(value, name, NULL);
}

// ---- Buffers.

// The array's axes are the buffer's, and then those inside one element, which must be dense.
// `unit` is the bytes that one step of the array's strides stands for.
static bool read_axes(const int64_t *shape, const int64_t *strides, ssize_t count, int64_t unit,
                      const Slot *slot, Argument *argument) {
    if (count != slot->rank + PyTuple_Size(slot->inner))
        return false;
    bool is_empty = false, is_regular = true;
    for (ssize_t axis = 0; axis < slot->rank; axis++) {
        is_empty |= shape[axis] == 0;
        argument->buffer.shape[axis] = shape[axis];
        argument->buffer.strides[axis] = strides[axis];
        if (unit == slot->size)
            continue;
        is_regular &= shape[axis] == 1 || strides[axis] * unit % slot->size == 0;
        argument->buffer.strides[axis] = strides[axis] * unit / slot->size;
    }
    int64_t dense = slot->item_size;
    for (ssize_t axis = count - 1; axis >= slot->rank; axis--) {
        if (shape[axis] != number_at(slot->inner, axis - slot->rank))
            return false;
        is_regular &= shape[axis] == 1 || strides[axis] * unit == dense;
        dense *= shape[axis];
    }
    return is_empty || (is_regular && argument->address);
}

static bool attribute_equals(PyObject *value, PyObject *name, PyObject *expected) {
    PyObject *attribute = PyObject_GetAttr(value, name);
    bool equal = attribute && PyObject_RichCompareBool(attribute, expected, COMPARE_EQUAL) == 1;
    Py_DecRef(attribute);
    return equal;
}

static bool has_dtype_and_device(PyObject *value, const Slot *slot) {
    return attribute_equals(value, attribute_names.dtype, slot->dtype) &&
           attribute_equals(value, attribute_names.device, slot->device);
}

static bool read_address(PyObject *value, const Slot *slot, Argument *argument) {
    bool is_torch = slot->kind == SLOT_TORCH;
    PyObject *memory = is_torch ? NULL : PyObject_GetAttr(value, attribute_names.data);
    PyObject *address = is_torch ? call_method(value, attribute_names.data_ptr)
                        : memory ? PyObject_GetAttr(memory, attribute_names.ptr)
                                 : NULL;
    argument->address = address ? PyLong_AsVoidPtr(address) : NULL;
    Py_DecRef(address);
    Py_DecRef(memory);
    return address;
}

static bool read_tuples(PyObject *shape, PyObject *strides, const Slot *slot, Argument *argument) {
    ssize_t count = PyTuple_Size(shape);
    if (count < 0 || PyTuple_Size(strides) != count)
        return false;
    int64_t extents[count + 1], steps[count + 1];
    memset(extents, 0, sizeof extents);
    memset(steps, 0, sizeof steps);
    for (ssize_t axis = 0; axis < count; axis++) {
        extents[axis] = number_at(shape, axis);
        steps[axis] = number_at(strides, axis);
    }
    int64_t unit = slot->kind == SLOT_TORCH ? slot->item_size : 1;
    return !PyErr_Occurred() && read_axes(extents, steps, count, unit, slot, argument);
}

static bool read_attributes(PyObject *value, const Slot *slot, Argument *argument) {
    if (!has_dtype_and_device(value, slot) || !read_address(value, slot, argument))
        return false;
    PyObject *shape = PyObject_GetAttr(value, attribute_names.shape), *strides = NULL;
    if (shape)
        strides = slot->kind == SLOT_TORCH ? call_method(value, attribute_names.stride)
                                           : PyObject_GetAttr(value, attribute_names.strides);
    bool fits = strides && read_tuples(shape, strides, slot, argument);
    Py_DecRef(shape);
    Py_DecRef(strides);
    return fits;
}

// One call of C in place of five of Python.
static bool read_description(PyObject *value, Describer *describe, Slot *slot, Argument *argument) {
    TensorDescription tensor;
    if (describe(value, &tensor) != 0)
        return false;
    const int32_t description[] = {tensor.device[0], tensor.device[1], tensor.dtype};
    if (!slot->is_described) {
        if (!has_dtype_and_device(value, slot))
            return false;
        memcpy(slot->description, description, sizeof description);
        slot->is_described = true;
    }
    argument->address = tensor.data ? tensor.data + tensor.offset : NULL;
    return memcmp(slot->description, description, sizeof description) == 0 &&
           read_axes(tensor.shape, tensor.strides, tensor.rank, slot->item_size, slot, argument);
}

static bool read_numpy_array(PyObject *value, const Slot *slot, Argument *argument) {
    Py_buffer view;
    if (!attribute_equals(value, attribute_names.dtype, slot->dtype) ||
        PyObject_GetBuffer(value, &view, BUFFER_WITH_STRIDES) != 0)
        return false;
    argument->address = view.buf;
    bool fits = !(view.readonly && slot->is_written) &&
                read_axes(view.shape, view.strides, view.ndim, 1, slot, argument);
    PyBuffer_Release(&view);
    return fits;
}

static bool read_buffer(const Plan *plan, PyObject *value, Slot *slot, Argument *argument) {
    argument->is_known = slot->kind != SLOT_CUPY;
    if (slot->kind == SLOT_NUMPY)
        return read_numpy_array(value, slot, argument);
    return slot->kind == SLOT_TORCH && plan->torch->describe
               ? read_description(value, plan->torch->describe, slot, argument)
               : read_attributes(value, slot, argument);
}

// PyTorch may leave a negation or a conjugation undone, and then the memory does not hold the
// tensor's values.
static bool holds_its_values(const Torch *torch, PyObject *value, const Slot *slot) {
    return slot->kind != SLOT_TORCH ||
           (is_false(PyObject_CallFunctionObjArgs(torch->is_neg, value, NULL)) &&
            (!slot->is_complex ||
             is_false(PyObject_CallFunctionObjArgs(torch->is_conj, value, NULL))));
}

// A tensor with no memory of its own raises, and is for the planner to look at.
int read_given_buffers(const Plan *plan, PyObject *values, Argument *arguments, ssize_t count) {
    for (ssize_t i = 0; i < count; i++) {
        Slot *slot = &plan->slots[i];
        PyObject *value = PyTuple_GetItem(values, i);
        bool fits = true;
        if (slot->make || slot->kind == SLOT_NONE)
            fits = value == plan->none;
        else if (slot_is_buffer(slot))
            fits = has_class(value, slot) && read_buffer(plan, value, slot, &arguments[i]) &&
                   holds_its_values(plan->torch, value, slot);
        else if (value == plan->none)
            fits = false;
        if (!fits) {
            PyErr_Clear();
            return MISFIT + (int)i;
        }
    }
    return 0;
}

// ---- Values.

// Takes a plain int or float that is in range, and leaves all else to the slot's `pack`.
static bool read_plain_number(PyObject *value, const Slot *slot, Argument *argument) {
    if (slot->kind == SLOT_PACKED || !has_class(value, slot))
        return false;
    if (slot->kind == SLOT_INTEGER) {
        argument->integer = (kiln_rt_integer){(uint64_t)PyLong_AsLongLong(value), 1};
        bool overflowed = PyErr_Occurred();
        PyErr_Clear();
        return !overflowed;
    }
    double number = PyFloat_AsDouble(value);
    if (slot->kind == SLOT_F64) {
        argument->f64 = number;
        return true;
    }
    argument->f32 = (float)number;
    return isfinite(argument->f32);
}

int read_values(const Plan *plan, PyObject *values, Argument *arguments, ssize_t count) {
    for (ssize_t i = 0; i < count; i++) {
        const Slot *slot = &plan->slots[i];
        PyObject *value = PyTuple_GetItem(values, i);
        if (slot->kind >= SLOT_NONE || read_plain_number(value, slot, &arguments[i]))
            continue;
        arguments[i].owned = PyObject_CallFunctionObjArgs(slot->pack, value, NULL);
        if (!arguments[i].owned)
            return RAISED;
    }
    return 0;
}

// ---- Outputs that are left out.

// Negative where the source does not serve.
static int64_t extent_from(ExtentSource source, const Argument *arguments) {
    if (source.axis == FROM_CONSTANT)
        return source.position;
    const Argument *argument = &arguments[source.position];
    if (source.axis != FROM_INTEGER)
        return argument->buffer.shape[source.axis];
    return argument->owned ? -1 : (int64_t)argument->integer.bits;
}

static PyObject *shape_of_output(const Slot *slot, PyObject *values, const Argument *arguments) {
    bool is_served = slot->has_sources;
    for (ssize_t axis = 0; is_served && axis < slot->rank; axis++)
        is_served = extent_from(slot->sources[axis], arguments) >= 0;
    if (!is_served)
        return PyObject_CallFunctionObjArgs(slot->shape, values, NULL);
    PyObject *shape = PyTuple_New(slot->rank);
    for (ssize_t axis = 0; shape && axis < slot->rank; axis++)
        PyTuple_SetItem(shape, axis,
                        PyLong_FromLongLong(extent_from(slot->sources[axis], arguments)));
    return shape;
}

int make_outputs(const Plan *plan, PyObject *values, Argument *arguments, ssize_t count) {
    for (ssize_t i = 0; i < count; i++) {
        Slot *slot = &plan->slots[i];
        if (!slot->make)
            continue;
        PyObject *shape = shape_of_output(slot, values, arguments);
        arguments[i].owned = shape ? PyObject_CallObject(slot->make, shape) : NULL;
        Py_DecRef(shape);
        if (!arguments[i].owned || !read_buffer(plan, arguments[i].owned, slot, &arguments[i]))
            return PyErr_Occurred() ? RAISED : MISFIT + (int)i;
    }
    return 0;
}
