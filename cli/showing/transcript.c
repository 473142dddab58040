/* Writes a transcript's formats. A model's text never becomes their syntax. */
#include "cli/showing/transcript.h"

#include "cli/base/json.h"
#include "cli/base/text.h"
#include "loaders/data/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MS_PER_SECOND = 1000,
    MS_PER_MINUTE = 60 * MS_PER_SECOND,
    MS_PER_HOUR = 60 * MS_PER_MINUTE,
};

const char *const transcript_format_names[] = {
    [TRANSCRIPT_TEXT] = "txt", [TRANSCRIPT_TSV] = "tsv",   [TRANSCRIPT_SRT] = "srt",
    [TRANSCRIPT_VTT] = "vtt",  [TRANSCRIPT_JSON] = "json", NULL,
};

transcript_format transcript_format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (int format = 0; dot && transcript_format_names[format]; format++) {
        if (strcasecmp(dot + 1, transcript_format_names[format]) == 0) {
            return (transcript_format)format;
        }
    }
    return TRANSCRIPT_TEXT;
}

static void write_clock(FILE *file, double seconds, char point)
{
    long long ms = llround(seconds * MS_PER_SECOND);
    fprintf(file, "%02lld:%02lld:%02lld%c%03lld", ms / MS_PER_HOUR,
            ms % MS_PER_HOUR / MS_PER_MINUTE, ms % MS_PER_MINUTE / MS_PER_SECOND, point,
            ms % MS_PER_SECOND);
}

static void write_prose(const transcript_writer *writer, const char *start, const char *end)
{
    rn_string text = {start, (size_t)(end - start)};
    if (writer->file == stdout) {
        print_prose(text);
    } else {
        fwrite(text.bytes, 1, text.length, writer->file);
    }
}

/* What stands for a byte that would end a cue or a cell, or be WebVTT's markup; or else NULL. */
static const char *replacement(transcript_format format, const char *line, size_t index)
{
    char byte = line[index];
    if (format == TRANSCRIPT_VTT && (byte == '&' || byte == '<' || byte == '>')) {
        return byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : "&gt;";
    }
    if (format == TRANSCRIPT_SRT && index >= 2 && memcmp(line + index - 2, "-->", 3) == 0) {
        return " >";
    }
    return (unsigned char)byte < ' ' ? " " : NULL;
}

static void write_line(const transcript_writer *writer, rn_string text)
{
    const char *rest = text.bytes;
    for (size_t i = 0; i < text.length; i++) {
        const char *other = replacement(writer->format, text.bytes, i);
        if (other) {
            write_prose(writer, rest, text.bytes + i);
            fputs(other, writer->file);
            rest = text.bytes + i + 1;
        }
    }
    write_prose(writer, rest, text.bytes + text.length);
    fputc('\n', writer->file);
}

static void write_cue(const transcript_writer *writer, const rn_phrase *phrase)
{
    char point = writer->format == TRANSCRIPT_SRT ? ',' : '.';
    if (writer->format == TRANSCRIPT_SRT) {
        fprintf(writer->file, "%zu\n", writer->phrases_done + 1);
    }

    write_clock(writer->file, phrase->start, point);
    fputs(" --> ", writer->file);
    write_clock(writer->file, phrase->end, point);
    fputc('\n', writer->file);
    write_line(writer, phrase->text);
    fputc('\n', writer->file);
}

static void write_row(const transcript_writer *writer, const rn_phrase *phrase)
{
    /* A spreadsheet would take these for the start of a formula, or of a quoted cell. */
    bool needs_guard = strchr("=+-@\"", *phrase->text.bytes) != NULL;
    fprintf(writer->file, "%.3f\t%.3f\t%s", phrase->start, phrase->end, needs_guard ? " " : "");
    write_line(writer, phrase->text);
}

void transcript_write_news(transcript_writer *writer, const rn_transcript *transcript)
{
    if (!writer->has_begun && writer->format == TRANSCRIPT_VTT) {
        fputs("WEBVTT\n\n", writer->file);
    }
    writer->has_begun = true;

    if (writer->format == TRANSCRIPT_TEXT) {
        rn_string text = transcript->text;
        write_prose(writer, text.bytes + writer->bytes_done, text.bytes + text.length);
        writer->bytes_done = text.length;
    }
    for (; writer->phrases_done < transcript->phrase_count; writer->phrases_done++) {
        const rn_phrase *phrase = &transcript->phrases[writer->phrases_done];
        if (writer->format == TRANSCRIPT_TSV) {
            write_row(writer, phrase);
        } else if (writer->format == TRANSCRIPT_SRT || writer->format == TRANSCRIPT_VTT) {
            write_cue(writer, phrase);
        }
    }
}

static void add_seconds(cJSON *object, const char *key, double seconds)
{
    cJSON_AddNumberToObject(object, key, round(seconds * MS_PER_SECOND) / MS_PER_SECOND);
}

static void write_json(FILE *file, const rn_transcript *transcript)
{
    cJSON *report = cJSON_CreateObject();
    cJSON_AddStringToObject(report, "text", transcript->text.bytes);
    cJSON_AddItemToObject(report, "language",
                          transcript->language ? cJSON_CreateString(transcript->language)
                                               : cJSON_CreateNull());
    add_seconds(report, "seconds", transcript->seconds_done);

    cJSON *phrases = cJSON_AddArrayToObject(report, "phrases");
    for (size_t i = 0; i < transcript->phrase_count; i++) {
        cJSON *phrase = json_append_object(phrases);
        add_seconds(phrase, "start", transcript->phrases[i].start);
        add_seconds(phrase, "end", transcript->phrases[i].end);
        cJSON_AddStringToObject(phrase, "text", transcript->phrases[i].text.bytes);
    }

    json_write(report, file);
    cJSON_Delete(report);
}

void transcript_write_end(transcript_writer *writer, const rn_transcript *transcript)
{
    if (!transcript->is_complete && transcript->phrase_count == 0) {
        return;
    }

    transcript_write_news(writer, transcript);
    if (writer->format == TRANSCRIPT_JSON) {
        write_json(writer->file, transcript);
    } else if (writer->format == TRANSCRIPT_TEXT) {
        fputc('\n', writer->file);
    }
}
