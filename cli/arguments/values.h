/* The values that flags take. A word of the wrong form fails with a message that quotes it. */
#ifndef CLI_ARGUMENTS_VALUES_H
#define CLI_ARGUMENTS_VALUES_H

#include "cli/inputs/stream_settings.h"
#include "loaders/data/sound.h"

enum {
    MAX_SIZE = INT32_MAX,
    MAX_CHUNK = 1 << 24,
};

bool parse_integer(const char *word, int64_t low, int64_t high, int64_t *number);
bool parse_real(const char *word, double *number);
bool parse_seconds(const char *word, double *seconds);

/* Such as 512M, 2GB or 1.5GiB. As in dd, KB, MB and so on are powers of 1000, the rest of 1024. */
bool parse_bytes(const char *word, size_t *bytes);

/* N or "random". */
bool parse_chunk(const char *word, int64_t *chunk);

/* R/M. */
bool parse_remainder(const char *word, int64_t *remainder, int64_t *modulus);

/* ENCODING[:HZ[:CHANNELS]]. The rate is 0 when it is not given. */
bool parse_pcm(const char *word, pcm_format *pcm);

/* These add to the list, even when they fail: SYMBOL=N, [INPUT=]N or "all", [INPUT=]N, INPUT=N. */
bool parse_dim(const char *word, setting_list *dims);
bool parse_window(const char *word, setting_list *windows);
bool parse_hop(const char *word, setting_list *hops);
bool parse_rate(const char *word, setting_list *rates);

/* [NAME=]Y,X[,SEED]. It adds to the list, even when it fails. */
bool parse_gradient(const char *word, gradient_list *gradients);

#endif
