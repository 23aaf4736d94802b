#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "broker/base/suggest.h"
#include "broker/base/units.h"

int mq_options_next(int count, char **arguments, const struct option *options,
                    struct mq_error *error)
{
    int found = getopt_long(count, arguments, ":h", options, NULL);
    if (found == ':') {
        mq_error_set(error, "%s needs a value", arguments[optind - 1]);
        return '?';
    }
    if (found == '?') {
        struct mq_slice typed = mq_slice_of(arguments[MQ_MAX(optind - 1, 1)]);
        struct mq_suggest suggest = {.typed = mq_slice_split(&typed, '=')};
        for (; options->name; options++) {
            char word[64];
            snprintf(word, sizeof word, "--%s", options->name);
            mq_suggest_offer(&suggest, word);
        }
        mq_suggest_fail(&suggest, "option", error);
    }
    return found;
}

int mq_options_plain(int count, char **arguments, int operand_count, const char *usage)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    struct mq_error error;
    int option = mq_options_next(count, arguments, options, &error);
    if (option == '?') {
        return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
    }
    if (option == -1 && count - optind == operand_count) {
        return -1;
    }
    return mq_options_usage(usage, option == 'h' ? MQ_EXIT_HELD : MQ_EXIT_BAD_INPUT);
}

int mq_options_output(int count, char **arguments, const char *usage, const char **folder,
                      bool *as_json)
{
    static const struct option options[] = {{"out", required_argument, NULL, 'o'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct mq_error error;
    for (int option; (option = mq_options_next(count, arguments, options, &error)) != -1;) {
        if (option == 'h' || option == '?') {
            return option == 'h' ? mq_options_usage(usage, MQ_EXIT_HELD)
                                 : mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
        }
        *folder = option == 'o' ? optarg : *folder;
        *as_json |= option == 'j';
    }
    return -1;
}

bool mq_options_pair(const char *text, const char *separator, uint64_t *left, uint64_t *right)
{
    const char *middle = strstr(text, separator);
    return middle && mq_slice_to_number((struct mq_slice){text, (size_t)(middle - text)}, left) &&
           mq_slice_to_number(mq_slice_of(middle + strlen(separator)), right);
}

bool mq_options_count(const char *option, uint64_t least, uint64_t most, uint64_t *count,
                      struct mq_error *error)
{
    return (mq_slice_to_number(mq_slice_of(optarg), count) && *count >= least && *count <= most) ||
           MQ_FAIL(error, "%s takes a number from %s to %s, not '%s'", option,
                   mq_show_count(least).text, mq_show_count(most).text, optarg);
}

int mq_options_usage(const char *usage, enum mq_exit status)
{
    fputs(usage, status == MQ_EXIT_HELD ? stdout : stderr);
    return (int)status;
}

char *mq_results_folder(const char *scenario_name, const char *suffix)
{
    char *name = mq_format("%.100s", scenario_name);
    mq_text_make_printable(name);
    for (char *at = name; *at; at++) {
        *at = (char)(isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 || *at == '_' ? *at
                                                                                             : '-');
    }
    char *folder = mq_format("results/%s-%s", name, suffix);
    free(name);
    return folder;
}

void mq_put_shell_word(struct mq_buffer *command, const char *word)
{
    bool plain = *word;
    for (const char *at = word; *at; at++) {
        plain &= isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at);
    }
    mq_buffer_add_text(command, plain ? " " : " '");
    for (; *word; word++) {
        mq_buffer_printf(command, *word == '\'' ? "'\\%c'" : "%c", *word);
    }
    mq_buffer_add_text(command, plain ? "" : "'");
}

int mq_exit_with(enum mq_exit status, const struct mq_error *error)
{
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, error->message);
    return (int)status;
}
