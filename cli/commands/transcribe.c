/* runnel transcribe: the text of a recording, as it is heard. */
#include "runnel/transcribe.h"
#include "cli/arguments/card.h"
#include "cli/arguments/settings.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/commands/command.h"
#include "cli/os/terminal.h"
#include "cli/showing/transcript.h"
#include "loaders/data/os/memory_stream.h"
#include "loaders/data/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const cli_arguments *arguments;
    rn_speech_model *model;
    rn_transcriber *transcriber;
    sound_file *sound;
    transcript_writer writer;
} transcribe_job;

static bool is_saving(const cli_arguments *arguments)
{
    return arguments->output_path && !save_is_standard_output(arguments->output_path);
}

static transcript_format choose_format(const cli_arguments *arguments)
{
    if (arguments_have(arguments, FLAG_JSON)) {
        return TRANSCRIPT_JSON;
    }
    return arguments->output_path && !arguments_have(arguments, FLAG_FORMAT)
               ? transcript_format_of(arguments->output_path)
               : arguments->transcript_format;
}

static bool check_arguments(const cli_arguments *arguments)
{
    TRY(card_is_given(arguments, "transcribe"));
    TRY(arguments->inputs.count == 1 || FAIL("give one recording, with -i SOUND"));
    TRY(!arguments_have(arguments, FLAG_SAMPLE_RATE) ||
        FAIL("the model says which rate it takes; --pcm describes samples without a header"));

    named_files named = settings_for_originals(arguments);
    return !arguments->output_path ||
           originals_check_destination(&named, NULL, arguments->output_path);
}

static bool load_model(transcribe_job *job)
{
    const cli_arguments *arguments = job->arguments;
    model_settings settings = settings_for_model(arguments);
    TRY(settings.pins.count + settings.dims.count + settings.gradients.count == 0 ||
        FAIL("a model of speech takes its pins and sizes from a card, and has no gradients"));

    status_show("Loading %s", arguments->model_path);
    rn_options *options = NULL;
    bool ok = runner_make_options(&settings, &options) &&
              succeeded(rn_speech_model_create(arguments->card, options, &job->model)) &&
              succeeded(rn_transcriber_create(job->model, &job->transcriber));

    rn_options_free(options);
    return ok;
}

static bool start(transcribe_job *job)
{
    const cli_arguments *arguments = job->arguments;
    const rn_audio_section *audio = rn_speech_model_audio(job->model);

    pcm_format pcm = arguments->pcm;
    pcm.rate = pcm.rate > 0 ? pcm.rate : audio->sample_rate;
    TRY(sound_open(arguments->inputs.items[0], pcm, audio, &job->sound));

    const rn_transcribe_request request = {
        .language = arguments->language,
        .translates = arguments_have(arguments, FLAG_TRANSLATE),
        .wants_times = job->writer.format != TRANSCRIPT_TEXT,
    };
    return succeeded(
        rn_transcriber_start_reader(job->transcriber, sound_reader(job->sound), &request));
}

static void show_progress(const transcribe_job *job, const rn_transcript *transcript)
{
    /* It would replace a line of text that has not ended, which shows the progress itself. */
    const transcript_writer *writer = &job->writer;
    if (writer->bytes_done > 0 && writer->file == stdout && terminal_is(stdout)) {
        return;
    }

    if (transcript->seconds < 0) {
        status_show("Transcribed %.0f seconds", transcript->seconds_done);
    } else {
        status_show("Transcribed %.0f of %.0f seconds", transcript->seconds_done,
                    transcript->seconds);
    }
}

static bool follow(transcribe_job *job)
{
    const char *path = job->arguments->inputs.items[0];
    const rn_transcript *transcript = rn_transcriber_result(job->transcriber);

    while (!transcript->is_complete) {
        show_progress(job, transcript);
        TRY(succeeded(rn_transcriber_advance(job->transcriber)) || FAIL_WITHIN("%s", path));

        if (transcript->phrase_count > job->writer.phrases_done) {
            status_make_way();
            transcript_write_news(&job->writer, transcript);
            TRY(fflush(job->writer.file) == 0 ||
                FAIL("cannot write the transcript: %s", strerror(errno)));
        }
    }
    return true;
}

static bool write_transcript(transcribe_job *job, FILE *file)
{
    job->writer.file = file;
    bool ok = follow(job);

    status_erase();
    transcript_write_end(&job->writer, rn_transcriber_result(job->transcriber));
    fflush(file);
    if (ok && sound_doubt(job->sound)) {
        PRINT_NOTE("%s: %s", job->arguments->inputs.items[0], sound_doubt(job->sound));
    }
    return ok;
}

/* A transcript that is not saved goes to stdout, so that no file and no work is lost. */
static bool save_transcript(transcribe_job *job)
{
    byte_buffer contents = {0};
    FILE *memory = must_exist(memory_stream_open(&contents));
    bool ok = write_transcript(job, memory);
    must_exist(memory_stream_close(memory, &contents) ? contents.data : NULL);

    ok = ok && save_bytes(job->arguments->output_path, contents);
    if (!ok) {
        print_prose((rn_string){contents.data, contents.size});
    }
    free(contents.data);
    return ok;
}

static int transcribe(const cli_arguments *arguments)
{
    transcribe_job job = {.arguments = arguments, .writer.format = choose_format(arguments)};
    bool ok = check_arguments(arguments) && load_model(&job) && start(&job) &&
              (is_saving(arguments) ? save_transcript(&job) : write_transcript(&job, stdout));

    rn_transcriber_free(job.transcriber);
    sound_close(job.sound);
    rn_speech_model_free(job.model);
    return command_finish(ok);
}

const cli_command command_transcribe = {
    .name = "transcribe",
    .summary = "Write down the speech in a recording",
    .synopsis = "FOLDER -i SOUND [--language CODE] [--format NAME] [-o FILE]",
    .details = "FOLDER holds Whisper or a CTC model as Hugging Face lays it out, or is a card.\n"
               "Standard output is the text alone. The other formats give each phrase its times,\n"
               "and the extension of -o chooses one too.\n",
    .grammar =
        {
            .operand = "FOLDER",
            .flags = FLAG_LIST(FLAG_INPUT, FLAG_OUTPUT, FLAG_LANGUAGE, FLAG_TRANSLATE, FLAG_FORMAT,
                               FLAG_JSON, FLAG_PCM),
            .exclusive = FLAG_LIST(FLAG_FORMAT, FLAG_JSON),
        },
    .run = transcribe,
};
