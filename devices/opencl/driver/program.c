/* Putting a program's text together, building it, and keeping its kernel. */
#include "devices/opencl/driver/program.h"

#include "devices/opencl/driver/program_cache.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name; /* the text of its recipe */
    cl_kernel kernel;
} kept_kernel;

static const char *text_of_file(const char *name)
{
    const ocl_file *file = ocl_files;
    while (file->name != NULL && strcmp(file->name, name) != 0) {
        file++;
    }
    return file->name != NULL ? file->text : "#error there is no such file";
}

static void append_file(rn_text *text, const char *name, bool is_whole)
{
    rn_text_append(text, "#line 1 \"%s\"\n%s\n", name, is_whole ? text_of_file(name) : "");
}

static const char *options_for(const ocl_device *device)
{
    /* Some drivers print their warnings, which a library must not. */
    return device->rounds_division ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                   : "-cl-std=CL1.2 -w";
}

/* The whole text holds all that the built program depends on. Without the files, it is a name. */
static void append_program(rn_text *text, const ocl_device *device, const ocl_recipe *recipe,
                           bool is_whole)
{
    if (is_whole) {
        rn_text_append(text, "// %s, %s, %s\n", device->description, device->versions,
                       options_for(device));
    }

    rn_text_append(text, "#define SIDE %d\n", device->side);
    append_file(text, "arguments.h", is_whole);
    append_file(text, "prelude.cl", is_whole);
    rn_text_append(text, "%s\n", recipe->before != NULL ? recipe->before : "");
    for (int i = 0; i < OCL_MOST_FILES && recipe->files[i] != NULL; i++) {
        append_file(text, recipe->files[i], is_whole);
    }
    rn_text_append(text, "#line 1 \"%s\"\n%s\n", recipe->kernel,
                   recipe->after != NULL ? recipe->after : "");
}

/* The caller frees it. NULL if there is no memory. */
static char *write_program(const ocl_device *device, const ocl_recipe *recipe, bool is_whole)
{
    rn_text text = rn_text_over(NULL, 0);
    append_program(&text, device, recipe, is_whole);

    char *buffer = malloc(text.length + 1);
    if (buffer != NULL) {
        text = rn_text_over(buffer, text.length + 1);
        append_program(&text, device, recipe, is_whole);
    }
    return buffer;
}

static rn_status refuse_source(const ocl_device *device, cl_program program, const char *name)
{
    size_t size = 0;
    ocl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log != NULL) {
        ocl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    }

    rn_set_message("the driver of %s could not build the kernel %s: %s", device->name, name,
                   log != NULL ? log : "");
    free(log);
    return RN_DEVICE_ERROR;
}

/* The kernel keeps its program alive. */
static cl_int make_kernel(const ocl_device *device, cl_program program, const char *name,
                          cl_kernel *kernel)
{
    cl_int code = ocl.clBuildProgram(program, 1, &device->id, options_for(device), NULL, NULL);
    *kernel = code == CL_SUCCESS ? ocl.clCreateKernel(program, name, &code) : NULL;
    return code;
}

static bool build_from_disk(const ocl_device *device, const char *source, const char *name,
                            cl_kernel *kernel)
{
    ocl_binary binary;
    if (!ocl_cache_read(source, &binary)) {
        return false;
    }

    cl_int code = CL_SUCCESS;
    const unsigned char *bytes = binary.bytes;
    cl_program program = ocl.clCreateProgramWithBinary(device->context, 1, &device->id,
                                                       &binary.size, &bytes, NULL, &code);
    if (code == CL_SUCCESS) {
        code = make_kernel(device, program, name, kernel);
        ocl.clReleaseProgram(program);
    }

    free(binary.bytes);
    return code == CL_SUCCESS;
}

static void save_to_disk(cl_program program, const char *source)
{
    ocl_binary binary = {0};
    ocl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.size, &binary.size, NULL);

    binary.bytes = binary.size > 0 ? malloc(binary.size) : NULL;
    if (binary.bytes != NULL &&
        ocl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.bytes, &binary.bytes,
                             NULL) == CL_SUCCESS) {
        ocl_cache_write(source, binary);
    }
    free(binary.bytes);
}

static rn_status build_from_source(const ocl_device *device, const char *source, const char *name,
                                   cl_kernel *kernel)
{
    cl_int code = CL_SUCCESS;
    cl_program program = ocl.clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    RN_TRY(ocl_check(code, "take a program"));

    code = make_kernel(device, program, name, kernel);
    rn_status status = code == CL_BUILD_PROGRAM_FAILURE ? refuse_source(device, program, name)
                                                        : ocl_check(code, "build a program");
    if (status == RN_OK && ocl_cache_is_on()) {
        save_to_disk(program, source);
    }

    ocl.clReleaseProgram(program);
    return status;
}

static rn_status build(const ocl_device *device, const ocl_recipe *recipe, cl_kernel *kernel)
{
    char *source = write_program(device, recipe, true);
    if (source == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_status status = build_from_disk(device, source, recipe->kernel, kernel)
                           ? RN_OK
                           : build_from_source(device, source, recipe->kernel, kernel);
    free(source);
    return status;
}

static rn_status find_or_build(ocl_device *device, const ocl_recipe *recipe, const char *name,
                               cl_kernel *kernel)
{
    kept_kernel *kept = rn_table_find_named(&device->kernels, name);
    if (kept == NULL) {
        kept_kernel entry = {.name = rn_arena_copy_string(&device->arena, name)};
        kept = entry.name != NULL ? rn_arena_copy(&device->arena, &entry, 1, sizeof entry) : NULL;
        if (kept == NULL || !rn_table_add_named(&device->kernels, &device->arena, kept)) {
            return RN_FAIL_MEMORY();
        }
    }

    RN_TRY(kept->kernel == NULL ? build(device, recipe, &kept->kernel) : RN_OK);
    *kernel = kept->kernel;
    return RN_OK;
}

rn_status ocl_get_kernel(ocl_device *device, const ocl_recipe *recipe, cl_kernel *kernel)
{
    char *name = write_program(device, recipe, false);
    if (name == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_lock_take(&device->build_lock);
    rn_status status = find_or_build(device, recipe, name, kernel);
    rn_lock_give_back(&device->build_lock);

    free(name);
    return status;
}
