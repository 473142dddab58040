/* Moves arrays between .npz archives and tensors, through libzip. */
#include "loaders/data/npz.h"

#include "loaders/data/failure.h"
#include "loaders/data/npy.h"
#include "loaders/data/save.h"
#include "pipeline/base/element.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#define MEMBER_EXTENSION ".npy"

/* Where macOS's archiver keeps a companion of each file, under the same extension. */
#define MACOS_METADATA "__MACOSX/"

static bool fail_in_archive(zip_t *archive)
{
    return FAIL("%s", zip_strerror(archive));
}

static bool open_archive(const char *path, zip_t **archive)
{
    zip_error_t error;
    zip_error_init(&error);

    zip_source_t *source = zip_source_file_create(path, 0, 0, &error);
    *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!*archive) {
        bool is_malformed = zip_error_code_zip(&error) == ZIP_ER_NOZIP;
        failure_set("%s", is_malformed ? "this is not a .npz archive, or it is cut short"
                                       : zip_error_strerror(&error));
        zip_source_free(source);
    }

    zip_error_fini(&error);
    return *archive != NULL;
}

static bool read_member(zip_t *archive, const zip_stat_t *member, rn_tensor **tensor)
{
    zip_file_t *file = zip_fopen_index(archive, member->index, 0);
    TRY(file || fail_in_archive(archive));

    byte_buffer contents = {.data = malloc(member->size), .size = member->size};
    bool ok = contents.data || FAIL("there is no memory for its %zu bytes", contents.size);

    /* libzip verifies the checksum only when a read meets the end. */
    char past_the_end = 0;
    if (ok && (zip_fread(file, contents.data, contents.size) != (zip_int64_t)contents.size ||
               zip_fread(file, &past_the_end, 1) != 0)) {
        ok = FAIL("the data is damaged");
    }

    ok = ok && npy_decode(contents, tensor);
    free(contents.data);
    zip_fclose(file);
    return ok;
}

static bool is_array(const zip_stat_t *member)
{
    return file_has_extension(member->name, MEMBER_EXTENSION) &&
           strncmp(member->name, MACOS_METADATA, strlen(MACOS_METADATA)) != 0;
}

/* This comes before any unpacking, since a small archive can hold any amount of zeros. */
static bool check_unpacked_size(zip_t *archive, size_t limit)
{
    double total = 0;
    for (size_t i = 0; i < (size_t)zip_get_num_entries(archive, 0); i++) {
        zip_stat_t member;
        TRY(zip_stat_index(archive, i, ZIP_FL_ENC_RAW, &member) == 0 || fail_in_archive(archive));
        total += is_array(&member) ? (double)member.size : 0;
    }

    return total <= (double)limit ||
           FAIL("its arrays unpack to %.0f bytes, past the memory limit of %zu", total, limit);
}

static bool read_members(zip_t *archive, npz_arrays *arrays)
{
    size_t member_count = (size_t)zip_get_num_entries(archive, 0);
    arrays->names = calloc(member_count + 1, sizeof *arrays->names);
    arrays->tensors = calloc(member_count + 1, sizeof *arrays->tensors);
    TRY((arrays->names && arrays->tensors) || FAIL_MEMORY());

    for (size_t i = 0; i < member_count; i++) {
        zip_stat_t member;
        TRY(zip_stat_index(archive, i, ZIP_FL_ENC_RAW, &member) == 0 || fail_in_archive(archive));
        if (!is_array(&member)) {
            continue;
        }

        zip_int64_t first = zip_name_locate(archive, zip_get_name(archive, i, 0), 0);
        TRY(first < 0 || (size_t)first == i || FAIL("it holds \"%s\" twice", member.name));

        size_t slot = arrays->count++;
        arrays->names[slot] = strndup(member.name, strlen(member.name) - strlen(MEMBER_EXTENSION));
        TRY(arrays->names[slot] || FAIL_MEMORY());
        TRY(read_member(archive, &member, &arrays->tensors[slot]) ||
            FAIL_WITHIN("array \"%s\"", arrays->names[slot]));
    }

    return arrays->count > 0 || FAIL("the archive holds no arrays");
}

bool npz_read(const char *path, size_t memory_limit, npz_arrays *arrays)
{
    *arrays = (npz_arrays){0};

    zip_t *archive = NULL;
    TRY(open_archive(path, &archive) || FAIL_WITHIN("%s", path));

    bool ok = (check_unpacked_size(archive, memory_limit) && read_members(archive, arrays)) ||
              FAIL_WITHIN("%s", path);
    zip_discard(archive);
    if (!ok) {
        npz_arrays_free(arrays);
    }
    return ok;
}

void npz_arrays_free(npz_arrays *arrays)
{
    for (size_t i = 0; i < arrays->count; i++) {
        free(arrays->names[i]);
        rn_tensor_free(arrays->tensors[i]);
    }

    free(arrays->names);
    free(arrays->tensors);
    *arrays = (npz_arrays){0};
}

static bool add_member(zip_t *archive, const char *member_name, const rn_tensor *tensor)
{
    byte_buffer contents;
    TRY(npy_encode(tensor, &contents));

    const int takes_ownership = 1;
    zip_source_t *source =
        zip_source_buffer(archive, contents.data, contents.size, takes_ownership);
    if (!source) {
        free(contents.data);
        return fail_in_archive(archive);
    }

    zip_int64_t index = zip_file_add(archive, member_name, source, 0);
    if (index < 0) {
        zip_source_free(source);
        TRY(zip_error_code_zip(zip_get_error(archive)) != ZIP_ER_EXISTS ||
            FAIL("two arrays would both be %s in it; save them apart, with --only", member_name));
        return fail_in_archive(archive);
    }

    return zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 ||
           fail_in_archive(archive);
}

static bool add_array(zip_t *archive, const char *name, const rn_tensor *tensor);

static bool add_item(zip_t *archive, const char *name, const rn_tensor *container, size_t index)
{
    char suffix[sizeof ".18446744073709551615"] = "";
    if (rn_tensor_dtype(container) == RN_DTYPE_SEQUENCE) {
        snprintf(suffix, sizeof suffix, ".%zu", index);
    } else if (rn_tensor_dtype(container) == RN_DTYPE_MAP) {
        snprintf(suffix, sizeof suffix, ".%s", index == RN_MAP_KEYS ? "keys" : "values");
    }

    char *item_name = NULL;
    TRY(asprintf(&item_name, "%s%s", name, suffix) >= 0 || FAIL_MEMORY());

    bool ok = add_array(archive, item_name, rn_tensor_item(container, index));
    free(item_name);
    return ok;
}

static bool add_array(zip_t *archive, const char *name, const rn_tensor *tensor)
{
    if (dtype_is_container(rn_tensor_dtype(tensor))) {
        for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
            TRY(add_item(archive, name, tensor, i));
        }
        return true;
    }

    char *member_name = NULL;
    TRY(asprintf(&member_name, "%s" MEMBER_EXTENSION, name) >= 0 || FAIL_MEMORY());

    bool ok = add_member(archive, member_name, tensor);
    free(member_name);
    return ok;
}

/* A model may list one output twice. */
static bool is_repeated(const char *const *names, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (strcmp(names[i], names[index]) == 0) {
            return true;
        }
    }
    return false;
}

static bool fill_archive(zip_source_t *memory, const char *const *names,
                         const rn_tensor *const *tensors, size_t count)
{
    zip_t *archive = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    TRY(archive || FAIL_MEMORY());
    zip_source_keep(memory);

    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = is_repeated(names, i) || add_array(archive, names[i], tensors[i]);
    }

    /* libzip makes no archive without members. */
    ok = ok && (zip_get_num_entries(archive, 0) > 0 || FAIL("all of the containers are empty"));
    ok = ok && (zip_close(archive) == 0 || fail_in_archive(archive));
    if (!ok) {
        zip_discard(archive);
    }
    return ok;
}

static bool copy_out(zip_source_t *memory, byte_buffer *contents)
{
    zip_stat_t status;
    TRY((zip_source_stat(memory, &status) == 0 && zip_source_open(memory) == 0) || FAIL_MEMORY());

    *contents = (byte_buffer){malloc(status.size), status.size};
    bool ok = contents->data &&
              zip_source_read(memory, contents->data, status.size) == (zip_int64_t)status.size;
    zip_source_close(memory);
    return ok || FAIL_MEMORY();
}

bool npz_write(const char *path, const char *const *names, const rn_tensor *const *tensors,
               size_t count)
{
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, false, NULL);
    TRY(memory || FAIL_MEMORY());

    byte_buffer contents = {0};
    bool ok = (fill_archive(memory, names, tensors, count) && copy_out(memory, &contents)) ||
              FAIL_WITHIN("cannot write %s", path);
    zip_source_free(memory);

    ok = ok && save_bytes(path, contents);
    free(contents.data);
    return ok;
}
