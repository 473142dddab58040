/* Reads text files, and splits them into lines. */
#include "cli/inputs/lines.h"

#include "loaders/data/failure.h"
#include "loaders/data/file.h"
#include "loaders/os/files.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_TEXT_MIB = 1024
};

bool lines_read_text(const char *path, char **text)
{
    const char *real_path = strcmp(path, FILE_STANDARD_STREAM) == 0 ? RN_STANDARD_INPUT : path;
    return succeeded(rn_read_text_file(real_path, MAX_TEXT_MIB, text));
}

void lines_drop_ending(char *text)
{
    size_t length = strlen(text);
    length -= length > 0 && text[length - 1] == '\n';
    length -= length > 0 && text[length - 1] == '\r';
    text[length] = '\0';
}

static void split(char *text, word_list *lines)
{
    while (*text != '\0') {
        words_append(lines, text);

        char *end = text + strcspn(text, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
    }
}

bool lines_gather(const word_list *texts, const word_list *paths, line_list *list)
{
    *list = (line_list){0};
    for (size_t i = 0; i < texts->count; i++) {
        words_append(&list->lines, texts->items[i]);
    }

    for (size_t i = 0; i < paths->count; i++) {
        char *text = NULL;
        bool ok = lines_read_text(paths->items[i], &text);
        words_append(&list->contents, text);
        TRY(ok);
        split(text, &list->lines);
    }
    return true;
}

void lines_free(line_list *list)
{
    words_free_owned(&list->contents);
    free(list->lines.items);
}
