#include "examples/common/command.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2,
    HELP_COLUMN = 22
};

static const char *program_name = "berth";

static void complain(const char *format, va_list arguments)
{
    (void)fprintf(stderr, "%s: ", program_name);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
}

void command_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "Try '%s --help'.\n", program_name);
    exit(EXIT_USAGE);
}

void command_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void command_check(berth_status status)
{
    if (status != BERTH_OK)
        command_fail("%s", berth_last_error());
}

berth_machine_info command_require_bodies(berth_machine *machine)
{
    berth_machine_info info;
    command_check(berth_machine_query(machine, &info));
    if (info.timing_only)
        command_fail("this program needs its tasks to run, but BERTH_SIM_TIMING_ONLY is set");
    return info;
}

static void print_option(const char *name, const char *value, const char *help)
{
    int width = printf("  --%s %s", name, value ? value : "");
    printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", help);
}

static void print_help(const command *program)
{
    printf("Usage: %s [OPTIONS]", program->name);
    if (program->operand)
        printf(" [%s]", program->operand_name);
    printf("\n\n%s\n\nOptions:\n", program->summary);
    for (const command_option *option = program->options; option && option->name; option++)
        print_option(option->name, option->value, option->help);
    print_option("json", NULL, "print one JSON object");
    print_option("help", NULL, "print this help");
}

static const command_option *find_option(const command *program, const char *word)
{
    size_t length = strcspn(word, "=");
    for (const command_option *option = program->options; option && option->name; option++)
        if (word[1] == '-' && length == 2 + strlen(option->name) &&
            strncmp(word + 2, option->name, length - 2) == 0)
            return option;
    command_refuse("unknown option '%s'", word);
}

static uint64_t parse_count(const command_option *option, const char *text)
{
    char *end = NULL;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || count == 0)
        command_refuse("--%s takes a whole number from 1 up, not '%s'", option->name, text);
    if (errno == ERANGE)
        command_refuse("--%s %s is too large", option->name, text);
    return count;
}

/* Returns whether the option used up the next word, which is null at the end of the line. */
static bool take_option(const command_option *option, const char *word, const char *next)
{
    const char *equals = strchr(word, '=');
    if (option->flag) {
        if (equals)
            command_refuse("--%s takes no value", option->name);
        *option->flag = true;
        return false;
    }
    const char *value = equals ? equals + 1 : next;
    if (!value)
        command_refuse("--%s needs a value", option->name);
    if (option->count)
        *option->count = parse_count(option, value);
    else
        *option->text = value;
    return !equals;
}

bool command_parse(const command *program, int argc, char **argv)
{
    program_name = program->name;
    bool json = false;
    bool options_ended = false;
    const char **operand = program->operand;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            if (!operand)
                command_refuse("unexpected argument '%s'", word);
            *operand = word;
            operand = NULL;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--json") == 0) {
            json = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(program);
            exit(EXIT_SUCCESS);
        } else if (take_option(find_option(program, word), word, argv[i + 1])) {
            i++;
        }
    }
    return json;
}
