/* Names the flags, and describes them for --help. */
#include "cli/arguments/flags.h"

#include "cli/base/memory.h"
#include "cli/base/table.h"

#include <stdlib.h>

const flag_description flags[FLAG_COUNT] = {
    [FLAG_INPUT] = {"input", "[NAME=]FILE",
                    "an input: sound, a picture, a video, NumPy, JSON or a .pb", 'i'},
    [FLAG_OUTPUT] = {"output", "OUT.npz", "save the outputs; or one as .npy, a picture or sound",
                     'o'},
    [FLAG_COLUMNS] = {"columns", "A,B,...",
                      "the columns of a table that the model takes, in order"},
    [FLAG_KEEP] = {"keep", "A,B,...", "copy these columns to the results; '*' for all"},
    [FLAG_DECIMAL] = {"decimal", "MARK", "point, comma, or auto (default) as the table shows"},
    [FLAG_TEXT] = {"text", "TEXT", "a text, in place of a line of a .txt file"},
    [FLAG_QUERY] = {"query", "TEXT", "pair each text with this one, and rank them"},
    [FLAG_PROMPT] = {"prompt", "TEXT", "what comes before the text"},
    [FLAG_CHAT] = {"chat", NULL, "the prompt is a message, in the model's chat template"},
    [FLAG_SYSTEM] = {"system", "TEXT", "the conversation's system message",
                     .needs = FLAG_LIST(FLAG_CHAT)},
    [FLAG_MAX_TOKENS] = {"max-tokens", "N",
                         "stop after N tokens (default: 256, but not in a chat)"},
    [FLAG_TEMPERATURE] = {"temperature", "X", "sample at this temperature; 0 is greedy"},
    [FLAG_TOP_P] = {"top-p", "X", "sample among the best tokens whose chances add up to X"},
    [FLAG_REPETITION_PENALTY] = {"repetition-penalty", "X", "above 1, avoid tokens that occurred"},
    [FLAG_STOP] = {"stop", "TEXT", "end the text before this"},
    [FLAG_LANGUAGE] = {"language", "CODE",
                       "the speech's language, such as de (default: detect it)"},
    [FLAG_TRANSLATE] = {"translate", NULL, "write the speech in English"},
    [FLAG_FORMAT] = {"format", "NAME", "txt (default), or with times tsv, srt, vtt or json"},
    [FLAG_OPTIMIZED] = {"optimized", NULL, "also list the nodes of the graph that runs"},
    [FLAG_DOT] = {"dot", NULL, "draw that graph, for Graphviz"},
    [FLAG_CARD] = {"card", NULL, "draft a model card"},
    [FLAG_VERIFY] = {"verify", NULL, "name the first value that the optimizer changes"},
    [FLAG_RUNS] = {"runs", "N", "time exactly N runs"},
    [FLAG_SECONDS] = {"seconds", "S", "time runs for S seconds (default: 1)"},
    [FLAG_PROFILE] = {"profile", NULL, "show time and GFLOP/s by operator and by node"},
    [FLAG_TRACE] = {"trace", "FILE", "save one run as a Chrome trace"},
    [FLAG_NAME] = {"name", "NAME", "of the files and the functions (default: the model's)"},
    [FLAG_TARGET] = {"target", "NAME", "the processor to compile for (default: this one)"},
    [FLAG_LARGEST] = {"largest", "SYMBOL=N", "let the input axes called SYMBOL have up to N"},
    [FLAG_MAIN] = {"main", NULL, "add a program that filters raw numbers from stdin to stdout"},
    [FLAG_JSON] = {"json", NULL, "print JSON"},
    [FLAG_AXIS] = {"axis", "AXIS", "stream along a symbol, INPUT:INDEX or OUTPUT:INDEX"},
    [FLAG_CHUNK] = {"chunk", "N", "frames in a push or pull (default: 160), or random",
                    .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_BLOCK] = {"block", NULL, "time an audio callback, whose blocks are chunks",
                    .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_HOST_RATE] = {"host-rate", "HZ", "the callback has this rate, and resamples",
                        .needs = FLAG_LIST(FLAG_BLOCK)},
    [FLAG_PCM] = {"pcm", "TYPE[:HZ[:CH]]", "sound is raw u8, s16, s24, s32 or f32"},
    [FLAG_ONLY] = {"only", "OUTPUT", "write just this output"},
    [FLAG_RAW] = {"raw", NULL, "write the output's bytes, for a pipe"},
    [FLAG_SEGMENTS] = {"segments", NULL, "print the seconds in which the output is high"},
    [FLAG_THRESHOLD] = {"threshold", "X", "keep what scores above X (default: the card's, or 0.5)",
                        .needs = FLAG_LIST(FLAG_SEGMENTS)},
    [FLAG_TOP_K] = {"top-k", "N", "keep the N best labels, boxes, texts or tokens"},
    [FLAG_STATE] = {"state", "OUTPUT=INPUT", "feed an output back at the next step",
                    .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_WINDOW] = {"window", "[INPUT=]N", "a step sees N frames, or all",
                     .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_HOP] = {"hop", "[INPUT=]N", "a step takes N new frames", .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_RATE] = {"rate", "INPUT=N", "this input has N frames for each of the others'",
                   .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_LENGTH] = {"length", "INPUT", "this input holds the signal's length",
                     .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_CAPACITY] = {"capacity", "N", "let caches grow to N frames",
                       .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_REMAINDER] = {"remainder", "R/M", "promise a length of R modulo M",
                        .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_QUANTUM] = {"quantum", "N", "work on up to N input frames at once",
                      .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_SPREAD] = {"spread", NULL, "spread each hop's work over the next hop's pushes",
                     .needs = FLAG_LIST(FLAG_AXIS)},
    [FLAG_TIME_LIMIT] = {"time-limit", "SECONDS", "stop a run or a push that takes longer"},
    [FLAG_THREADS] = {"threads", "N", "work on N threads (default: all cores, or 1 for a stream)"},
    [FLAG_DEVICE] = {"device", "NAME", "cpu (default), or opencl[:N] for a GPU"},
    [FLAG_VARIANT] = {"variant", "NAME", "take a folder's model_NAME.onnx, such as q4"},
    [FLAG_DIM] = {"dim", "SYMBOL=N", "fix the size of the input axes called SYMBOL"},
    [FLAG_PIN] = {"pin", "NAME=VALUE", "make an input a constant: a number, JSON or a file"},
    [FLAG_GRADIENT] = {"gradient", "[NAME=]Y,X[,SEED]", "add the gradient of Y by X as an output"},
    [FLAG_SAMPLE_RATE] = {"sample-rate", "HZ", "resample sound files to this rate"},
    [FLAG_SEED] = {"seed", "N", "make sampling and the random operators repeatable"},
    [FLAG_NO_OPTIMIZE] = {"no-optimize", NULL, "do not fold or fuse the graph"},
    [FLAG_ISA] = {"isa", "NAME", "scalar, avx2, avx512, neon or best (default)"},
    [FLAG_GEMM] = {"gemm", "NAME", "auto (default), or blas for OpenBLAS throughout"},
    [FLAG_HALF_CACHES] = {"half-caches", NULL, "keep a decoder's caches in float16"},
    [FLAG_MAP_FILES] = {"map-files", NULL, "map the model's files, which must then not change"},
    [FLAG_CACHE] = {"cache", "FOLDER", "keep prepared models there, and start from them"},
    [FLAG_MEMORY_LIMIT] = {"memory-limit", "SIZE", "let the model hold this much, such as 512M"},
    [FLAG_LOAD_TIME_LIMIT] = {"load-time-limit", "SECONDS", "stop a load that takes longer"},
    [FLAG_HELP] = {"help", NULL, "show this help", 'h'},
};

bool flag_list_has(flag_list list, cli_flag flag)
{
    for (; list && *list != FLAG_COUNT; list++) {
        if (*list == flag) {
            return true;
        }
    }
    return false;
}

bool grammar_accepts(const cli_grammar *grammar, cli_flag flag)
{
    return flag >= FLAG_FIRST_SHARED || flag_list_has(grammar->flags, flag);
}

const flag_description *grammar_describe(const cli_grammar *grammar, cli_flag flag)
{
    if (flag == FLAG_OUTPUT && grammar->output) {
        return grammar->output;
    }
    return flag == FLAG_INPUT && grammar->input ? grammar->input : &flags[flag];
}

void grammar_print_flags(const cli_grammar *grammar)
{
    text_table rows = {.alignment = "ll"};

    for (cli_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!grammar_accepts(grammar, flag)) {
            continue;
        }

        const flag_description *own = grammar_describe(grammar, flag);
        const char short_form[] = {'-', own->letter, ',', '\0'};
        char *forms = format_string("%3s --%s %s", own->letter ? short_form : "", own->name,
                                    own->value ? own->value : "");
        table_add(&rows, forms);
        table_add(&rows, own->help);
        free(forms);
    }
    table_finish(&rows);
}
