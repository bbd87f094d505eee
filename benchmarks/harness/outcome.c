#include "benchmarks/harness/outcome.h"

#include <errno.h>
#include <stdio.h>

void outcome_note(outcome *turn, const char *error)
{
    if (turn->ending == FAILED)
        return;
    turn->ending = error ? FAILED : FINISHED;
    if (error)
        failure_set(&turn->why, "%s", error);
}

bool report_outcome(report *out, const char *name, const outcome *turn)
{
    if (turn->ending == ABSENT || turn->ending == FAILED) {
        report_open(out, name);
        report_text(out, turn->ending == ABSENT ? "absent" : "failed", turn->why.message);
        report_close(out);
    }
    if (turn->ending == FAILED)
        fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, name, turn->why.message);
    return turn->ending != FAILED;
}
