#include "support/journal.h"

#include "support/bits.h"
#include "support/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 128 << 10,
    LONGEST_RECORD = 8 << 10
};

struct journal {
    int descriptor;
    int error; /* of the first write that failed; there are no more after it */
    struct stat file;
    const char *ending;
    off_t written; /* without the ending */
    size_t used;
    char buffer[BUFFER_BYTES];
    char path[];
};

static berth_status refuse(const char *path, int error)
{
    char reason[128];
    return FAIL(BERTH_ERROR_IO, "cannot write \"%.300s\": %s", path,
                strerror_r(error, reason, sizeof reason));
}

berth_status journal_open(const char *path, const char *ending, struct journal **journal)
{
    size_t path_size = strlen(path) + 1;
    struct journal *made = heap_allocate(sizeof *made + path_size);
    if (!made)
        return NO_HEAP("a file's buffer");
    made->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (made->descriptor < 0) {
        berth_status status = refuse(path, errno);
        free(made);
        return status;
    }
    fstat(made->descriptor, &made->file);
    made->ending = ending;
    memcpy(made->path, path, path_size);
    *journal = made;
    return BERTH_OK;
}

static bool is_regular(const struct journal *journal)
{
    return S_ISREG(journal->file.st_mode);
}

bool journals_share_a_file(const struct journal *a, const struct journal *b)
{
    return is_regular(a) && a->file.st_dev == b->file.st_dev && a->file.st_ino == b->file.st_ino;
}

void journal_print(struct journal *journal, const char *format, ...)
{
    size_t room = BUFFER_BYTES - journal->used;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(journal->buffer + journal->used, room, format, arguments);
    va_end(arguments);
    journal->used += min_u64((uint64_t)length, room - 1);
}

/* Returns an errno, or zero. */
static int write_all(const struct journal *journal, const char *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t more = is_regular(journal) ? pwrite(journal->descriptor, bytes + done, count - done,
                                                    journal->written + (off_t)done)
                                           : write(journal->descriptor, bytes + done, count - done);
        if (more >= 0)
            done += (size_t)more;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* A broken pipe and a limit on file sizes each raise a signal too, which would end the process. */
static int put(const struct journal *journal, const char *bytes, size_t count)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    int error = write_all(journal, bytes, count);
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static int put_ending(const struct journal *journal)
{
    return put(journal, journal->ending, strlen(journal->ending));
}

/* The last ending's room is never let go of, since a full disk might not give it back. */
static void take_back_failed_write(const struct journal *journal)
{
    off_t size = journal->written + (off_t)strlen(journal->ending);
    if (journal->written && ftruncate(journal->descriptor, size) == 0)
        put_ending(journal);
}

static int put_buffer(struct journal *journal)
{
    if (!is_regular(journal))
        return put(journal, journal->buffer, journal->used);
    if (!journal->written && ftruncate(journal->descriptor, 0) != 0)
        return errno;
    journal_print(journal, "%s", journal->ending);
    int error = put(journal, journal->buffer, journal->used);
    if (error)
        take_back_failed_write(journal);
    return error;
}

void journal_flush(struct journal *journal)
{
    size_t count = journal->used;
    int callers_error = errno;
    if (count && !journal->error)
        journal->error = put_buffer(journal);
    journal->written += (off_t)count;
    journal->used = 0;
    errno = callers_error;
}

void journal_end_record(struct journal *journal)
{
    if (journal->used > BUFFER_BYTES - 2 * LONGEST_RECORD)
        journal_flush(journal);
}

berth_status journal_close(struct journal *journal)
{
    if (!journal)
        return BERTH_OK;
    journal_flush(journal);
    if (journal->written && !journal->error && !is_regular(journal))
        journal->error = put_ending(journal);
    if (close(journal->descriptor) != 0 && !journal->error)
        journal->error = errno;
    berth_status status = journal->error ? refuse(journal->path, journal->error) : BERTH_OK;
    free(journal);
    return status;
}
