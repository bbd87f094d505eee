/* A program may end with a context alive, or destroy it from an exit handler that was registered
 * before anything else. Each run is a process, so this one prints its own TAP. */
#include "tests/fixtures/arrays.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77,
    SECONDS_TO_HANG = 60
};

static const enum backend backends[] = {ON_NONE, ON_H100X1, ON_H100X8_THREADED, ON_CUDA};

static struct rig rig;
static char verdict[200]; /* the rest of the current test's TAP line */

void test_fail(const char *message)
{
    printf("# %s\n", message);
    _exit(EXIT_FAILURE);
}

void test_skip(const char *reason)
{
    printf("ok %s # SKIP %s\n", verdict, reason);
    _exit(EXIT_SKIPPED);
}

static void destroy_the_context(void)
{
    /* CUDA may have shut down by now, which is reported, but must not stop the teardown. */
    berth_status status = rig_stop(&rig);
    EXPECT(status == BERTH_OK || (rig.backend == ON_CUDA && !rig.context));
}

static _Noreturn void exit_with_tasks_in_flight(enum backend backend, bool with_handler)
{
    alarm(SECONDS_TO_HANG);
    if (with_handler)
        EXPECT_EQ(atexit(destroy_the_context), 0);
    rig_open(&rig, backend);
    berth_data *x = wrap_array(&rig, MEMORY_PAGEABLE, 0).data;
    for (int i = 0; i < 50; i++) {
        ADD(&rig, 1, BERTH_DEPS(berth_update(x)),
            .on = i % 4 ? berth_exec_auto() : berth_exec_host());
        if (i == 5)
            EXPECT_OK(berth_data_wait(x));
    }
    exit(EXIT_SUCCESS);
}

static bool always_exits_cleanly(enum backend backend, bool with_handler)
{
    /* CUDA takes a second to start. */
    uint64_t runs = scaled(backend == ON_CUDA ? 2 : backend == ON_NONE ? 200 : 20);
    for (uint64_t run = 1; run <= runs; run++) {
        pid_t child = fork();
        if (child == 0)
            exit_with_tasks_in_flight(backend, with_handler);
        int status = 0;
        EXPECT(child > 0 && waitpid(child, &status, 0) == child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
            return true;
        if (status != 0) {
            printf("# run %d ended with wait status %#x\nnot ok %s\n", (int)run, status, verdict);
            return false;
        }
    }
    printf("ok %s\n", verdict);
    return true;
}

int main(void)
{
    static const char *const names[] = {"exit_is_clean_with_a_context_alive",
                                        "an_early_exit_handler_may_destroy_the_context"};
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool passed = true;
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        for (int with_handler = 0; with_handler < 2 && backend_is_chosen(backends[i]);
             with_handler++) {
            snprintf(verdict, sizeof verdict, "%d - %s on %s", ++count, names[with_handler],
                     backend_name(backends[i]));
            passed &= always_exits_cleanly(backends[i], with_handler);
        }
    }
    printf("1..%d\n", count);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
