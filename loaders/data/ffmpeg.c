/* Loads the FFmpeg whose headers the command was built with, and listens to its log. */
#include "loaders/data/ffmpeg.h"

#include "loaders/data/failure.h"

#include <string.h>

enum {
    COMPLAINT_CAPACITY = 256
};

typedef enum {
    AVFORMAT,
    AVCODEC,
    AVUTIL,
    SWSCALE,
    LIBRARY_COUNT,
} ffmpeg_library;

ffmpeg_functions ffmpeg;

static void *libraries[LIBRARY_COUNT];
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

/* A DLL gives only its own functions, and not those of the DLLs that it brings. */
static bool find(const char *name, void *function)
{
    for (size_t i = 0; i < LIBRARY_COUNT; i++) {
        if (libraries[i] && rn_library_find(libraries[i], name, function)) {
            return true;
        }
    }
    return false;
}

static bool open_library(ffmpeg_library library, const char *name, int major_version)
{
    libraries[library] = late_open(name, major_version);
    return libraries[library] != NULL;
}

#define AND_FIND(name) &&find(#name, &ffmpeg.name)

bool ffmpeg_load(void)
{
    static bool is_loaded;
    if (is_loaded) {
        return true;
    }

    is_loaded = open_library(AVFORMAT, "avformat", LIBAVFORMAT_VERSION_MAJOR) &&
                open_library(AVCODEC, "avcodec", LIBAVCODEC_VERSION_MAJOR) &&
                open_library(AVUTIL, "avutil", LIBAVUTIL_VERSION_MAJOR) FFMPEG_FUNCTIONS(AND_FIND);
    TRY(is_loaded || FAIL("a file of this kind needs FFmpeg's libraries: %s", rn_library_error()));

    ffmpeg.av_log_set_callback(listen_to_log);
    return true;
}

bool ffmpeg_load_for_pictures(void)
{
    static bool is_loaded;
    TRY(ffmpeg_load());

    if (!is_loaded) {
        is_loaded = open_library(SWSCALE, "swscale", LIBSWSCALE_VERSION_MAJOR)
            FFMPEG_PICTURE_FUNCTIONS(AND_FIND);
    }
    return is_loaded ||
           FAIL("a file of this kind needs FFmpeg's libraries: %s", rn_library_error());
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
