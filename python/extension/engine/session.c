/* The type `Session`, whose one call binds a feed, runs the model and hands over the outputs. */
#include "python/extension/engine/engine.h"

/* Below this, copying an output costs less than keeping it. */
enum {
    LEAST_KEPT_BYTES = 16 * 1024
};

typedef struct {
    const rn_port *port;
    PyObject *offered; /* the handle of this run's value, until it is bound */
    PyObject *bound;   /* the handle that the session borrows */
    bool is_state;
    bool is_default_replaced;
} input_slot;

typedef struct {
    bool is_present;  /* it is a decoder's cache */
    PyObject *target; /* the handle of the caller's memory that runs leave it in, or NULL */
} output_slot;

typedef struct {
    PyObject base;
    rn_session *session;
    PyObject *model;   /* the package's Model, which keeps the library's alive */
    PyObject *indices; /* of the inputs without a default, by name */

    input_slot *inputs; /* those with a default come last */
    size_t input_count;
    size_t required_count;
    output_slot *outputs;
    size_t output_count;
    bool is_running;
} session_object;

static void free_session(PyObject *object)
{
    session_object *self = (session_object *)object;
    rn_session_free(self->session);
    for (size_t i = 0; self->inputs != NULL && i < self->input_count; i++) {
        Py_XDECREF(self->inputs[i].bound);
    }
    for (size_t i = 0; self->outputs != NULL && i < self->output_count; i++) {
        Py_XDECREF(self->outputs[i].target);
    }
    PyMem_Free(self->inputs);
    PyMem_Free(self->outputs);
    Py_XDECREF(self->indices);
    Py_XDECREF(self->model);

    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF((PyObject *)type);
}

static bool set_up(session_object *self, const rn_model *model)
{
    self->required_count = rn_model_input_count(model);
    self->input_count = self->required_count + rn_model_default_input_count(model);
    self->output_count = rn_model_output_count(model);
    self->inputs = PyMem_Calloc(self->input_count, sizeof *self->inputs);
    self->outputs = PyMem_Calloc(self->output_count, sizeof *self->outputs);
    if (self->inputs == NULL || self->outputs == NULL) {
        PyErr_NoMemory();
        return false;
    }

    for (size_t i = 0; i < self->required_count; i++) {
        size_t output = 0;
        self->inputs[i].port = rn_model_input(model, i);
        if (rn_model_find_cache(model, i, &output)) {
            self->outputs[output].is_present = true;
        }
    }
    for (size_t i = self->required_count; i < self->input_count; i++) {
        self->inputs[i].port = rn_model_default_input_at(model, i - self->required_count);
    }
    return succeeded(rn_session_create(model, &self->session)) &&
           succeeded(rn_session_share_outputs(self->session));
}

static PyObject *new_session(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *owner = NULL;
    rn_model *model = NULL;
    PyObject *indices = NULL;
    double time_limit = 0;
    if (!PyArg_ParseTuple(args, "OO&O!d", &owner, as_model, &model, &PyDict_Type, &indices,
                          &time_limit)) {
        return NULL;
    }

    session_object *self = (session_object *)PyType_GenericAlloc(type, 0);
    if (self == NULL) {
        return NULL;
    }

    self->model = Py_NewRef(owner);
    self->indices = Py_NewRef(indices);
    if (!set_up(self, model) || !succeeded(rn_session_set_time_limit(self->session, time_limit))) {
        Py_DECREF((PyObject *)self);
        return NULL;
    }
    return (PyObject *)self;
}

/* Takes a Python int below `count`. */
static bool read_index(PyObject *number, size_t count, size_t *index)
{
    *index = PyLong_AsSize_t(number);
    if (*index >= count && PyErr_Occurred() == NULL) {
        PyErr_SetString(PyExc_IndexError, "the model has no such input or output");
    }
    return *index < count;
}

static input_slot *find_input(session_object *self, PyObject *name)
{
    PyObject *number = Py_XNewRef(PyDict_GetItemWithError(self->indices, name));
    if (number == NULL && PyErr_Occurred() == NULL) {
        number = PyObject_CallMethod(self->model, "input_index", "(O)", name);
    }

    size_t index = 0;
    bool exists = number != NULL && read_index(number, self->input_count, &index);
    Py_XDECREF(number);
    return exists ? &self->inputs[index] : NULL;
}

/* Whatever is not an array that can be read in place is left to the package to convert. */
static bool offer(session_object *self, input_slot *input, PyObject *value)
{
    PyObject *handle = tensor_over(value, rn_port_dtype(input->port));
    if (handle == Py_None) {
        Py_DECREF(handle);
        handle = PyObject_CallMethod(self->model, "lend", "NO",
                                     text_from(rn_port_name(input->port)), value);
    }

    Py_XDECREF(input->offered);
    input->offered = handle;
    return handle != NULL;
}

static bool offer_feed(session_object *self, PyObject *feed)
{
    Py_ssize_t position = 0;
    PyObject *name = NULL;
    PyObject *value = NULL;
    bool is_fine = true;

    /* The conversions run Python code, during which another thread may change the dict. */
    while (is_fine && PyDict_Next(feed, &position, &name, &value)) {
        Py_INCREF(name);
        Py_INCREF(value);
        input_slot *input = find_input(self, name);
        is_fine = input != NULL && (value == Py_None || offer(self, input, value));
        Py_DECREF(name);
        Py_DECREF(value);
    }

    for (size_t i = 0; is_fine && i < self->required_count; i++) {
        input_slot *input = &self->inputs[i];
        if (input->offered == NULL && !input->is_state) {
            const char *missing = rn_port_name(input->port);
            is_fine = rn_port_dtype(input->port) == RN_DTYPE_OPTIONAL
                          ? offer(self, input, Py_None)
                          : succeeded(rn_fail(RN_BAD_INPUT, "input \"%s\" is missing", missing));
        }
    }
    return is_fine;
}

static bool bind_input(session_object *self, size_t index)
{
    input_slot *input = &self->inputs[index];
    if (input->offered == NULL) {
        bool was_replaced = input->is_default_replaced;
        input->is_default_replaced = false;
        return !was_replaced ||
               succeeded(rn_session_unbind(self->session, rn_port_name(input->port)));
    }

    rn_tensor *tensor = NULL;
    if (!as_tensor(input->offered, &tensor)) {
        return false;
    }

    Py_XDECREF(input->bound);
    input->bound = input->offered;
    input->offered = NULL;
    input->is_default_replaced = index >= self->required_count;
    return succeeded(rn_session_bind_tensor(self->session, index, tensor));
}

static bool bind_and_run(session_object *self)
{
    for (size_t i = 0; i < self->input_count; i++) {
        if (!bind_input(self, i)) {
            return false;
        }
    }

    PyThreadState *thread = PyEval_SaveThread();
    rn_status status = rn_session_run(self->session);
    PyEval_RestoreThread(thread);
    return succeeded(status);
}

/* State stays bound after a run that fails, so what was lent for it must live on. */
static void return_loans(session_object *self, bool has_run)
{
    for (size_t i = 0; i < self->input_count; i++) {
        Py_CLEAR(self->inputs[i].offered);
        if (has_run || !self->inputs[i].is_state) {
            Py_CLEAR(self->inputs[i].bound);
        }
    }
}

static PyObject *hand_over(const session_object *self, size_t index)
{
    const rn_tensor *output = rn_session_output_at(self->session, index);
    if (self->outputs[index].target != NULL) {
        return shape_of(output);
    }

    rn_tensor *kept = NULL;
    if (rn_tensor_device(output) != NULL) {
        rn_status status = rn_session_keep_output(self->session, index, &kept);
        return own_tensor(status, kept, NULL);
    }

    rn_dtype dtype = rn_tensor_dtype(output);
    size_t least_bytes = self->outputs[index].is_present ? 1 : LEAST_KEPT_BYTES;
    if (rn_tensor_bytes(output) < least_bytes || dtype == RN_STRING ||
        dtype != visible_dtype(dtype)) {
        return value_copy_of(output);
    }

    rn_status status = rn_session_keep_output(self->session, index, &kept);
    PyObject *handle = own_tensor(status, kept, NULL);
    PyObject *array = handle != NULL ? array_over(handle) : NULL;
    Py_XDECREF(handle);
    return array;
}

static PyObject *hand_over_all(const session_object *self, PyObject *wanted)
{
    Py_ssize_t count = PyList_Size(wanted);
    PyObject *values = PyList_New(count);

    for (Py_ssize_t i = 0; values != NULL && i < count; i++) {
        size_t index = 0;
        bool exists = read_index(PyList_GetItem(wanted, i), self->output_count, &index);
        PyObject *value = exists ? hand_over(self, index) : NULL;
        if (value == NULL || PyList_SetItem(values, i, value) < 0) {
            Py_CLEAR(values);
        }
    }
    return values;
}

static bool is_idle(const session_object *self)
{
    return !self->is_running ||
           succeeded(rn_fail(RN_BAD_INPUT, "a run is under way: a Decoder serves one at a time"));
}

static PyObject *run(PyObject *object, PyObject *args)
{
    session_object *self = (session_object *)object;
    PyObject *wanted = NULL;
    PyObject *feed = NULL;
    if (!PyArg_ParseTuple(args, "O!O!", &PyList_Type, &wanted, &PyDict_Type, &feed) ||
        !is_idle(self)) {
        return NULL;
    }

    self->is_running = true;
    bool has_run = offer_feed(self, feed) && bind_and_run(self);
    return_loans(self, has_run);
    PyObject *values = has_run ? hand_over_all(self, wanted) : NULL;
    self->is_running = false;
    return values;
}

static PyObject *bind_output(PyObject *object, PyObject *args)
{
    session_object *self = (session_object *)object;
    PyObject *number = NULL;
    PyObject *handle = NULL;
    size_t index = 0;
    rn_tensor *tensor = NULL;
    if (!PyArg_ParseTuple(args, "OO", &number, &handle) || !is_idle(self) ||
        !read_index(number, self->output_count, &index) ||
        (handle != Py_None && !as_tensor(handle, &tensor))) {
        return NULL;
    }

    void *buffer = tensor != NULL ? rn_tensor_mutable_data(tensor) : NULL;
    size_t capacity = tensor != NULL ? rn_tensor_bytes(tensor) : 0;
    if (!succeeded(rn_session_bind_output(self->session, index, buffer, capacity))) {
        return NULL;
    }

    PyObject *earlier = self->outputs[index].target;
    self->outputs[index].target = tensor != NULL ? Py_NewRef(handle) : NULL;
    Py_XDECREF(earlier);
    return Py_NewRef(Py_None);
}

static PyObject *leave_on_device(PyObject *object, PyObject *args)
{
    session_object *self = (session_object *)object;
    PyObject *number = NULL;
    int leaves = 0;
    size_t index = 0;
    if (!PyArg_ParseTuple(args, "Op", &number, &leaves) || !is_idle(self) ||
        !read_index(number, self->output_count, &index)) {
        return NULL;
    }
    return none_or_raise(rn_session_leave_on_device(self->session, index, leaves));
}

static PyObject *set_profiling(PyObject *object, PyObject *args)
{
    session_object *self = (session_object *)object;
    int profiling = 0;
    if (!PyArg_ParseTuple(args, "p", &profiling) || !is_idle(self)) {
        return NULL;
    }

    rn_session_set_profiling(self->session, profiling);
    return Py_NewRef(Py_None);
}

static PyObject *report(PyObject *object, PyObject *Py_UNUSED(args))
{
    session_object *self = (session_object *)object;
    if (!is_idle(self)) {
        return NULL;
    }

    /* A bytes object has room for a NUL after its length. */
    size_t length = rn_session_report(self->session, NULL, 0);
    PyObject *json = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)length);
    if (json != NULL) {
        rn_session_report(self->session, PyBytes_AsString(json), length + 1);
    }
    return json;
}

static PyObject *set_seed(PyObject *object, PyObject *args)
{
    session_object *self = (session_object *)object;
    unsigned long long seed = 0;
    if (!PyArg_ParseTuple(args, "K", &seed) || !is_idle(self)) {
        return NULL;
    }

    rn_session_set_seed(self->session, seed);
    return Py_NewRef(Py_None);
}

static PyObject *set_cancelled(PyObject *object, PyObject *args)
{
    int cancelled = 0;
    if (!PyArg_ParseTuple(args, "p", &cancelled)) {
        return NULL;
    }

    rn_session_set_cancelled(((session_object *)object)->session, cancelled);
    return Py_NewRef(Py_None);
}

static PyObject *bind_state(PyObject *object, PyObject *args)
{
    session_object *self = (session_object *)object;
    const char *output = NULL;
    const char *input = NULL;
    if (!PyArg_ParseTuple(args, "yy", &output, &input) || !is_idle(self) ||
        !succeeded(rn_session_bind_state(self->session, output, input))) {
        return NULL;
    }

    for (size_t i = 0; i < self->required_count; i++) {
        self->inputs[i].is_state |= strcmp(rn_port_name(self->inputs[i].port), input) == 0;
    }
    return Py_NewRef(Py_None);
}

static PyObject *reset_state(PyObject *object, PyObject *Py_UNUSED(args))
{
    session_object *self = (session_object *)object;
    if (!is_idle(self)) {
        return NULL;
    }

    rn_session_reset_state(self->session);
    return Py_NewRef(Py_None);
}

static PyObject *cut_caches(PyObject *object, PyObject *args)
{
    session_object *self = (session_object *)object;
    long long length = 0;
    if (!PyArg_ParseTuple(args, "L", &length) || !is_idle(self)) {
        return NULL;
    }
    return none_or_raise(rn_session_cut_caches(self->session, length));
}

static PyMethodDef methods[] = {
    FUNCTION(run),
    FUNCTION(bind_output),
    FUNCTION(leave_on_device),
    FUNCTION(set_profiling),
    FUNCTION(report),
    FUNCTION(set_seed),
    FUNCTION(set_cancelled),
    FUNCTION(bind_state),
    FUNCTION(reset_state),
    FUNCTION(cut_caches),
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_session},
    {Py_tp_dealloc, free_session},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec session_spec = {
    .name = "runnel._native.engine.Session",
    .basicsize = sizeof(session_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = slots,
};
