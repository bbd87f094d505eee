#include "benchmarks/tasks/isolate.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool run_child(void (*action)(void *subject), void *shared, failure *why)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        /* Whatever a peer prints stays out of the report. */
        dup2(STDERR_FILENO, STDOUT_FILENO);
        action(shared);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return FAIL(why, "cannot run a process: %s", strerror(errno));
    if (WIFSIGNALED(status))
        return FAIL(why, "its process was killed: %s", strsignal(WTERMSIG(status)));
    return status == 0 || FAIL(why, "its process exited with status %d", WEXITSTATUS(status));
}

bool isolate(void (*action)(void *subject), void *subject, size_t size, failure *why)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return FAIL(why, "cannot share memory with a process: %s", strerror(errno));
    bool finished = run_child(action, memcpy(shared, subject, size), why);
    if (finished)
        memcpy(subject, shared, size);
    munmap(shared, size);
    return finished;
}
