#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "broker/base/suggest.h"
#include "broker/base/units.h"

static _Noreturn void answer(const struct mq_manual *manual, int option)
{
    struct mq_buffer text = {0};
    if (option == 'h') {
        mq_manual_put_help(manual, &text);
    } else {
        mq_buffer_printf(&text, "%s " MQ_VERSION "\n", manual->program);
    }
    fputs(mq_buffer_text(&text), stdout);
    mq_buffer_fini(&text);
    exit(MQ_EXIT_HELD);
}

static void refuse_option(const char *argument, const struct mq_option *options,
                          struct mq_error *error)
{
    struct mq_slice typed = mq_slice_of(argument);
    struct mq_suggest suggest = {.typed = mq_slice_split(&typed, '=')};
    for (; options->name; options++) {
        char word[64];
        snprintf(word, sizeof word, "--%s", options->name);
        if (mq_slice_equal(suggest.typed, mq_slice_of(word)) && !options->value && typed.data) {
            mq_error_set(error, "%s takes no value", word);
            return;
        }
        mq_suggest_offer(&suggest, word);
    }
    mq_suggest_fail(&suggest, "option", error);
}

int mq_options_next(int count, char **arguments, const struct mq_manual *manual,
                    struct mq_error *error)
{
    mq_all_options options;
    mq_manual_options(manual, options);
    struct option table[MQ_COUNT(options)] = {0};
    for (size_t i = 0; options[i].name; i++) {
        table[i] =
            (struct option){options[i].name, options[i].value ? required_argument : no_argument,
                            NULL, options[i].key};
    }
    int found = getopt_long(count, arguments, ":h", table, NULL);
    if (found == 'h' || found == 'V') {
        answer(manual, found);
    }
    if (found == ':') {
        mq_error_set(error, "%s needs a value", arguments[optind - 1]);
        return '?';
    }
    if (found == '?') {
        /* Amid a word with one dash, such as -seed, getopt has not moved on from it yet. */
        const char *next = optind < count ? arguments[optind] : "";
        bool is_amid = optopt && next[0] == '-' && next[1] == optopt && next[2];
        refuse_option(is_amid ? next : arguments[optind - 1], options, error);
    }
    return found;
}

int mq_options_plain(int count, char **arguments, const struct mq_manual *manual, int operand_count)
{
    struct mq_error error;
    if (mq_options_next(count, arguments, manual, &error) != -1) {
        return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
    }
    return count - optind == operand_count ? -1 : mq_options_misused(manual);
}

int mq_options_output(int count, char **arguments, const struct mq_manual *manual,
                      const char **folder, bool *as_json)
{
    struct mq_error error;
    for (int option; (option = mq_options_next(count, arguments, manual, &error)) != -1;) {
        if (option == '?') {
            return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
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

int mq_options_misused(const struct mq_manual *manual)
{
    struct mq_buffer text = {0};
    mq_manual_put_usage(manual, &text);
    mq_buffer_add_text(&text, "For the options and examples, run: ");
    mq_manual_put_name(manual, ' ', &text);
    fprintf(stderr, "%s --help\n", mq_buffer_text(&text));
    mq_buffer_fini(&text);
    return MQ_EXIT_BAD_INPUT;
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
