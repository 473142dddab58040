/* The library's objects as capsules, which any of the modules can take. */
#ifndef EXTENSION_HANDLES_H
#define EXTENSION_HANDLES_H

#include "python/extension/shared/python.h"

#include "runnel/pipeline.h"
#include "runnel/processor.h"
#include "runnel/tokenizer.h"

/*
 * For a type rn_KIND, this defines:
 *
 * - as_KIND, a converter for the "O&" of PyArg_ParseTuple;
 * - own_KIND, which makes a handle of what a call has created, or else raises that call's status.
 *   `needs` is NULL or what the object borrows, which then lives until the object has been freed.
 */
#define DEFINE_HANDLE(kind, release)                                                         \
    static inline int as_##kind(PyObject *handle, void *address)                             \
    {                                                                                        \
        rn_##kind **object = address;                                                        \
        *object = PyCapsule_GetPointer(handle, "rn_" #kind);                                 \
        return *object != NULL;                                                              \
    }                                                                                        \
                                                                                             \
    static inline void destroy_##kind(PyObject *handle)                                      \
    {                                                                                        \
        release(PyCapsule_GetPointer(handle, "rn_" #kind));                                  \
        Py_DecRef(PyCapsule_GetContext(handle));                                             \
    }                                                                                        \
                                                                                             \
    static inline PyObject *own_##kind(rn_status status, rn_##kind *object, PyObject *needs) \
    {                                                                                        \
        PyObject *handle =                                                                   \
            succeeded(status) ? PyCapsule_New(object, "rn_" #kind, destroy_##kind) : NULL;   \
        if (handle == NULL) {                                                                \
            release(object);                                                                 \
            return NULL;                                                                     \
        }                                                                                    \
        PyCapsule_SetContext(handle, Py_XNewRef(needs));                                     \
        return handle;                                                                       \
    }

DEFINE_HANDLE(tensor, rn_tensor_free)
DEFINE_HANDLE(thread_pool, rn_thread_pool_free)
DEFINE_HANDLE(options, rn_options_free)
DEFINE_HANDLE(model, rn_model_free)
DEFINE_HANDLE(stream_options, rn_stream_options_free)
DEFINE_HANDLE(stream, rn_stream_close)
DEFINE_HANDLE(card, rn_card_free)
DEFINE_HANDLE(pipeline, rn_pipeline_free)
DEFINE_HANDLE(processor, rn_processor_close)
DEFINE_HANDLE(tokenizer, rn_tokenizer_free)
DEFINE_HANDLE(detokenizer, rn_detokenizer_free)

/* What a handle was given as `needs`, as a borrowed reference. */
static inline PyObject *needs_of(PyObject *handle)
{
    return PyCapsule_GetContext(handle);
}

#endif
