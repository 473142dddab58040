/* Passes failure messages on to the engine that loaded this library. */
#include "devices/opencl/driver/messages.h"

#include "runtime/base/lock.h"

static rn_device_host engine;

bool ocl_serve(const rn_device_host *host)
{
    static rn_lock lock;

    rn_lock_take(&lock);
    if (engine.fail == NULL) {
        engine = *host;
    }
    rn_lock_give_back(&lock);
    return engine.fail == host->fail;
}

void rn_set_message(const char *format, ...)
{
    char message[RN_MESSAGE_CAPACITY];
    rn_text text = rn_text_over(message, sizeof message);

    va_list arguments;
    va_start(arguments, format);
    rn_text_append_list(&text, format, arguments);
    va_end(arguments);
    engine.fail(RN_OK, "%s", message);
}

void rn_prefix_message(const char *format, ...)
{
    char place[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(place, sizeof place);

    va_list arguments;
    va_start(arguments, format);
    rn_text_append_list(&text, format, arguments);
    va_end(arguments);
    engine.fail(RN_OK, "%s: %s", place, engine.last_error());
}

void rn_note_shortage(size_t size, size_t limit)
{
    engine.note_shortage(size, limit);
}

void rn_set_shortage_message(void)
{
    engine.set_shortage_message();
}
