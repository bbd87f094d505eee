/* The command line and the exits that every example and benchmark shares: --help, --json, status 2
 * for bad usage and status 1 for any other error, with the message on stderr. */
#ifndef EXAMPLES_COMMON_COMMAND_H
#define EXAMPLES_COMMON_COMMAND_H

#include <berth/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Written "--name VALUE" or "--name=VALUE". Set one of the three targets; it keeps what it holds
 * if the option is not given. */
typedef struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* its name in the help, such as "N"; null for a flag */
    const char *help;
    bool *flag;
    uint64_t *count; /* a whole number from 1 up */
    const char **text;
} command_option;

typedef struct command {
    const char *name;
    const char *summary;
    const command_option *options; /* ends at one with no name; may be null */
    const char *operand_name;      /* of the one optional operand, if the program takes any */
    const char **operand;
} command;

/* Fills in the targets and returns whether --json was given. Exits on --help and on bad usage. */
bool command_parse(const command *program, int argc, char **argv);

/* Print "name: message" and exit, with status 2 and status 1. */
void command_refuse(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void command_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* Fails with Berth's message unless the status is BERTH_OK. */
void command_check(berth_status status);

/* For a program that needs its results: describes the machine, or fails if that only keeps time. */
berth_machine_info command_require_bodies(berth_machine *machine);

#ifdef __cplusplus
}
#endif

#endif
