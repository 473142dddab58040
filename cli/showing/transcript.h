/* A transcript as text, a table, subtitles or JSON, written while it grows. */
#ifndef CLI_SHOWING_TRANSCRIPT_H
#define CLI_SHOWING_TRANSCRIPT_H

#include "runnel/transcribe.h"

#include <stdio.h>

typedef enum {
    TRANSCRIPT_TEXT,
    TRANSCRIPT_TSV,
    TRANSCRIPT_SRT,
    TRANSCRIPT_VTT,
    TRANSCRIPT_JSON,
} transcript_format;

/* The name of each, which is also its extension. NULL ends them. */
extern const char *const transcript_format_names[];

/* Plain text for an extension that is none of those. */
transcript_format transcript_format_of(const char *path);

/* It is ready once it has the first two, and zeros for the rest. */
typedef struct {
    FILE *file;
    transcript_format format;
    bool has_begun;
    size_t phrases_done;
    size_t bytes_done;
} transcript_writer;

/* Writes what the transcript has gained since the last call. */
void transcript_write_news(transcript_writer *writer, const rn_transcript *transcript);

/* Writes the rest, also of a transcript that a failure has cut short. */
void transcript_write_end(transcript_writer *writer, const rn_transcript *transcript);

#endif
