/* The choices for loading a model. */
#include "python/extension/engine/engine.h"

static PyObject *thread_pool_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    int threads = 0;
    if (!PyArg_ParseTuple(args, "i", &threads)) {
        return NULL;
    }

    rn_thread_pool *pool = NULL;
    rn_status status = rn_thread_pool_create(threads, &pool);
    return own_thread_pool(status, pool, NULL);
}

static PyObject *options_create(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    rn_options *options = NULL;
    rn_status status = rn_options_create(&options);
    return own_options(status, options, NULL);
}

static PyObject *options_set_switches(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_options *options = NULL;
    int optimize = 0;
    int map_files = 0;
    int half_caches = 0;
    if (!PyArg_ParseTuple(args, "O&ppp", as_options, &options, &optimize, &map_files,
                          &half_caches)) {
        return NULL;
    }

    rn_options_set_optimize(options, optimize);
    rn_options_set_map_files(options, map_files);
    rn_options_set_half_caches(options, half_caches);
    return Py_NewRef(Py_None);
}

static PyObject *options_set_threads(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_options *options = NULL;
    int threads = 0;
    rn_thread_pool *pool = NULL;
    if (!PyArg_ParseTuple(args, "O&iO&", as_options, &options, &threads, as_thread_pool, &pool)) {
        return NULL;
    }

    rn_options_set_thread_pool(options, pool);
    return none_or_raise(rn_options_set_threads(options, threads));
}

static PyObject *options_set_limits(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_options *options = NULL;
    unsigned long long bytes = 0;
    double seconds = 0;
    if (!PyArg_ParseTuple(args, "O&Kd", as_options, &options, &bytes, &seconds)) {
        return NULL;
    }

    rn_options_set_memory_limit(options, bytes);
    return none_or_raise(rn_options_set_load_time_limit(options, seconds));
}

static PyObject *set_folder(PyObject *args, rn_status set(rn_options *, const char *))
{
    rn_options *options = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "O&y", as_options, &options, &path)) {
        return NULL;
    }
    return none_or_raise(set(options, path));
}

static PyObject *options_set_data_folder(PyObject *Py_UNUSED(module), PyObject *args)
{
    return set_folder(args, rn_options_set_data_folder);
}

static PyObject *options_set_cache_folder(PyObject *Py_UNUSED(module), PyObject *args)
{
    return set_folder(args, rn_options_set_cache_folder);
}

static PyObject *set_size(PyObject *args, rn_status set(rn_options *, const char *, int64_t))
{
    rn_options *options = NULL;
    const char *symbol = NULL;
    long long size = 0;
    if (!PyArg_ParseTuple(args, "O&yL", as_options, &options, &symbol, &size)) {
        return NULL;
    }
    return none_or_raise(set(options, symbol, size));
}

static PyObject *options_pin_dim(PyObject *Py_UNUSED(module), PyObject *args)
{
    return set_size(args, rn_options_pin_dim);
}

static PyObject *options_supply_dim(PyObject *Py_UNUSED(module), PyObject *args)
{
    return set_size(args, rn_options_supply_dim);
}

static PyObject *set_tensor(PyObject *args,
                            rn_status set(rn_options *, const char *, const rn_tensor *))
{
    rn_options *options = NULL;
    const char *name = NULL;
    rn_tensor *value = NULL;
    if (!PyArg_ParseTuple(args, "O&yO&", as_options, &options, &name, as_tensor, &value)) {
        return NULL;
    }
    return none_or_raise(set(options, name, value));
}

static PyObject *options_pin_input(PyObject *Py_UNUSED(module), PyObject *args)
{
    return set_tensor(args, rn_options_pin_input);
}

static PyObject *options_supply_weight(PyObject *Py_UNUSED(module), PyObject *args)
{
    return set_tensor(args, rn_options_supply_weight);
}

static PyObject *options_supply_data_file(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_options *options = NULL;
    const char *location = NULL;
    Py_buffer contents;
    if (!PyArg_ParseTuple(args, "O&yy*", as_options, &options, &location, &contents)) {
        return NULL;
    }

    PyObject *result = none_or_raise(
        rn_options_supply_data_file(options, location, contents.buf, (size_t)contents.len));
    PyBuffer_Release(&contents);
    return result;
}

static int as_name_or_null(PyObject *name, void *address)
{
    return name == Py_None || PyArg_Parse(name, "y", address);
}

static PyObject *options_add_gradient(PyObject *Py_UNUSED(module), PyObject *args)
{
    rn_options *options = NULL;
    const char *name = NULL;
    const char *y = NULL;
    const char *x = NULL;
    const char *seed = NULL;
    if (!PyArg_ParseTuple(args, "O&O&yyO&", as_options, &options, as_name_or_null, &name, &y, &x,
                          as_name_or_null, &seed)) {
        return NULL;
    }
    return none_or_raise(rn_options_add_gradient(options, name, y, x, seed));
}

PyMethodDef option_functions[] = {
    FUNCTION(thread_pool_create),       FUNCTION(options_create),
    FUNCTION(options_set_switches),     FUNCTION(options_set_threads),
    FUNCTION(options_set_limits),       FUNCTION(options_set_data_folder),
    FUNCTION(options_set_cache_folder), FUNCTION(options_pin_dim),
    FUNCTION(options_pin_input),        FUNCTION(options_supply_dim),
    FUNCTION(options_supply_weight),    FUNCTION(options_supply_data_file),
    FUNCTION(options_add_gradient),     {0},
};
