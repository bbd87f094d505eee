/* How a contender's turn ended. */
#ifndef BENCHMARKS_HARNESS_OUTCOME_H
#define BENCHMARKS_HARNESS_OUTCOME_H

#include "examples/common/failure.h"
#include "examples/common/report.h"

typedef enum ending {
    LEFT_OUT, /* not asked for */
    ABSENT,   /* cannot run here, which is no error */
    FAILED,   /* could not finish, or gave a wrong result */
    FINISHED
} ending;

typedef struct outcome {
    ending ending;
    failure why;
} outcome;

/* Notes an error, or success for null. The first error stands. */
void outcome_note(outcome *turn, const char *error);

/* Says why a contender is absent or failed, the latter on stderr too. False if it failed. */
bool report_outcome(report *out, const char *name, const outcome *turn);

#endif
