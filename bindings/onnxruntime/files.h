/* Reading and writing whole files. */
#ifndef ORT_FILES_H
#define ORT_FILES_H

#include "bindings/onnxruntime/status.h"

typedef struct {
    const uint8_t *at;
    size_t size;
} ort_bytes;

/* Maps a regular file. */
OrtStatus *ort_file_open(const char *path, ort_bytes *contents);
void ort_file_close(ort_bytes contents);

/* A file that is already there stays as it was if this fails. */
OrtStatus *ort_file_write(const char *path, ort_bytes contents);

/* Whether two files, which need not exist, have the same folder. */
bool ort_in_one_folder(const char *path, const char *other_path);

#endif
