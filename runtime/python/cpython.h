// The part of CPython's stable ABI that this folder uses. Declaring it here means that Kiln
// builds without Python's headers, and loads into any version. A test includes Python.h first, so
// that the C compiler compares the two.
#pragma once

#include <sys/types.h>

#pragma GCC visibility push(default)

#ifndef Py_PYTHON_H
typedef struct PyObject PyObject;
typedef struct PyTypeObject PyTypeObject;
typedef struct PyThreadState PyThreadState;
typedef struct PyMethodDef {
    const char *ml_name;
    PyObject *(*ml_meth)(PyObject *, PyObject *);
    int ml_flags;
    const char *ml_doc;
} PyMethodDef;
typedef struct Py_buffer { // NOLINT(readability-identifier-naming)
    void *buf;
    PyObject *obj;
    ssize_t len, itemsize;
    int readonly, ndim;
    char *format;
    ssize_t *shape, *strides, *suboffsets;
    void *internal;
} Py_buffer; // NOLINT(readability-identifier-naming)
enum { METH_FASTCALL = 0x80 };
#endif

// NOLINTBEGIN(readability-identifier-naming): Python's names
void Py_IncRef(PyObject *);
void Py_DecRef(PyObject *);
PyObject *PyCMethod_New(PyMethodDef *, PyObject *, PyObject *, PyTypeObject *);
PyObject *PyErr_Occurred(void);
void PyErr_Clear(void);
PyThreadState *PyEval_SaveThread(void);
void PyEval_RestoreThread(PyThreadState *);

PyObject *PyObject_Type(PyObject *);
PyObject *PyObject_GetAttr(PyObject *, PyObject *);
PyObject *PyObject_CallMethodObjArgs(PyObject *, PyObject *, ...);
PyObject *PyObject_CallFunctionObjArgs(PyObject *, ...);
PyObject *PyObject_CallNoArgs(PyObject *);
PyObject *PyObject_CallObject(PyObject *, PyObject *);
int PyObject_GetBuffer(PyObject *, Py_buffer *, int);
void PyBuffer_Release(Py_buffer *);
int PyObject_IsTrue(PyObject *);
int PyObject_RichCompareBool(PyObject *, PyObject *, int);

char *PyBytes_AsString(PyObject *);
double PyFloat_AsDouble(PyObject *);
long long PyLong_AsLongLong(PyObject *);
void *PyLong_AsVoidPtr(PyObject *);
PyObject *PyLong_FromLongLong(long long);
PyObject *PyList_GetItem(PyObject *, ssize_t);
ssize_t PyList_Size(PyObject *);
PyObject *PyTuple_New(ssize_t);
int PyTuple_SetItem(PyObject *, ssize_t, PyObject *);
PyObject *PyTuple_GetItem(PyObject *, ssize_t);
ssize_t PyTuple_Size(PyObject *);
PyObject *PyUnicode_InternFromString(const char *);
// NOLINTEND(readability-identifier-naming)

#pragma GCC visibility pop

enum { COMPARE_EQUAL = 2, BUFFER_WITH_STRIDES = 0x18 };
