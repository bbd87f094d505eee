#include "support/journal.h"

#include "support/bits.h"
#include "support/heap.h"

#include <errno.h>
#include <fcntl.h>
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

static void put(struct journal *journal, const char *bytes, size_t count, off_t offset)
{
    for (size_t done = 0; done < count && !journal->error;) {
        ssize_t more = is_regular(journal) ? pwrite(journal->descriptor, bytes + done, count - done,
                                                    offset + (off_t)done)
                                           : write(journal->descriptor, bytes + done, count - done);
        if (more >= 0)
            done += (size_t)more;
        else if (errno != EINTR)
            journal->error = errno;
    }
}

void journal_flush(struct journal *journal)
{
    size_t count = journal->used;
    if (!count)
        return;
    int callers_error = errno;
    if (is_regular(journal) && !journal->written && ftruncate(journal->descriptor, 0) != 0)
        journal->error = errno;
    if (is_regular(journal))
        journal_print(journal, "%s", journal->ending);
    put(journal, journal->buffer, journal->used, journal->written);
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
    if (journal->written && !is_regular(journal))
        put(journal, journal->ending, strlen(journal->ending), 0);
    if (close(journal->descriptor) != 0 && !journal->error)
        journal->error = errno;
    berth_status status = journal->error ? refuse(journal->path, journal->error) : BERTH_OK;
    free(journal);
    return status;
}
