/* Loads the FFmpeg whose headers the command was built with, and listens to its log. */
#include "loaders/data/ffmpeg.h"

#include "loaders/data/failure.h"

#include <string.h>

/* It brings libavcodec and libavutil. */
#define LIBRARY_NAME "libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR)
#define PICTURE_LIBRARY_NAME "libswscale.so." AV_STRINGIFY(LIBSWSCALE_VERSION_MAJOR)

enum {
    COMPLAINT_CAPACITY = 256
};

ffmpeg_functions ffmpeg;

static char complaint[COMPLAINT_CAPACITY];
static bool has_complaint;

__attribute__((format(printf, 3, 0))) static void listen_to_log(void *context, int level,
                                                                const char *format, va_list values)
{
    (void)context;
    if (level <= AV_LOG_ERROR && !has_complaint) {
        vsnprintf(complaint, sizeof complaint, format, values);
        complaint[strcspn(complaint, "\n")] = '\0';
        has_complaint = true;
    }
}

#define AND_FIND(name) &&late_find(library, #name, &ffmpeg.name)

bool ffmpeg_load(void)
{
    static bool is_loaded;
    if (is_loaded) {
        return true;
    }

    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_LOCAL);
    is_loaded = library FFMPEG_FUNCTIONS(AND_FIND);
    TRY(is_loaded || FAIL("a file of this kind needs FFmpeg's libraries: %s", dlerror()));

    ffmpeg.av_log_set_callback(listen_to_log);
    return true;
}

bool ffmpeg_load_for_pictures(void)
{
    static bool is_loaded;
    TRY(ffmpeg_load());

    if (!is_loaded) {
        void *library = dlopen(PICTURE_LIBRARY_NAME, RTLD_LAZY | RTLD_LOCAL);
        is_loaded = library FFMPEG_PICTURE_FUNCTIONS(AND_FIND);
    }
    return is_loaded || FAIL("a file of this kind needs FFmpeg's libraries: %s", dlerror());
}

bool ffmpeg_has_complaint(void)
{
    return has_complaint;
}

void ffmpeg_forget_complaint(void)
{
    has_complaint = false;
}

void ffmpeg_set_failure(const char *what, int code)
{
    char meaning[AV_ERROR_MAX_STRING_SIZE];
    ffmpeg.av_strerror(code, meaning, sizeof meaning);

    failure_set("%s: %s", what, has_complaint ? complaint : meaning);
    ffmpeg_forget_complaint();
}
