/*
 * The functions behind the entries that are served, each under its entry's name. They, and the
 * library's other functions that return an OrtStatus, give NULL on success.
 */
#ifndef ORT_ENTRIES_H
#define ORT_ENTRIES_H

#include "bindings/onnxruntime/api.h"

#define SERVED_AS(type, name, ...) type name(__VA_ARGS__);
#define ACCEPTED(name, ...)
#define REFUSED(name)
#define INERT(name)
#include "bindings/onnxruntime/entries.def"

#endif
