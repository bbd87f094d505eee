#include "support/spool.h"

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

struct spool {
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

berth_status spool_open(const char *path, const char *ending, struct spool **spool)
{
    size_t path_size = strlen(path) + 1;
    struct spool *made = heap_allocate(sizeof *made + path_size);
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
    *spool = made;
    return BERTH_OK;
}

static bool is_regular(const struct spool *spool)
{
    return S_ISREG(spool->file.st_mode);
}

bool spools_share_a_file(const struct spool *a, const struct spool *b)
{
    return is_regular(a) && a->file.st_dev == b->file.st_dev && a->file.st_ino == b->file.st_ino;
}

void spool_print(struct spool *spool, const char *format, ...)
{
    size_t room = BUFFER_BYTES - spool->used;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(spool->buffer + spool->used, room, format, arguments);
    va_end(arguments);
    spool->used += min_u64((uint64_t)length, room - 1);
}

void spool_text(struct spool *spool, const char *text)
{
    size_t length = strnlen(text, BUFFER_BYTES - 1 - spool->used);
    memcpy(spool->buffer + spool->used, text, length);
    spool->used += length;
}

void spool_number(struct spool *spool, const char *label, uint64_t number)
{
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    spool_text(spool, label);
    spool_text(spool, first);
}

/* Returns an errno, or zero. */
static int write_all(const struct spool *spool, const char *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t more = is_regular(spool) ? pwrite(spool->descriptor, bytes + done, count - done,
                                                  spool->written + (off_t)done)
                                         : write(spool->descriptor, bytes + done, count - done);
        if (more >= 0)
            done += (size_t)more;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* A broken pipe and a limit on file sizes each raise a signal too, which would end the process. */
static int put(const struct spool *spool, const char *bytes, size_t count)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    int error = write_all(spool, bytes, count);
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static int put_ending(const struct spool *spool)
{
    return put(spool, spool->ending, strlen(spool->ending));
}

/* The last ending's room is never let go of, since a full disk might not give it back. */
static void take_back_failed_write(const struct spool *spool)
{
    off_t size = spool->written + (off_t)strlen(spool->ending);
    if (spool->written && ftruncate(spool->descriptor, size) == 0)
        put_ending(spool);
}

static int put_buffer(struct spool *spool)
{
    if (!is_regular(spool))
        return put(spool, spool->buffer, spool->used);
    if (!spool->written && ftruncate(spool->descriptor, 0) != 0)
        return errno;
    spool_text(spool, spool->ending);
    int error = put(spool, spool->buffer, spool->used);
    if (error)
        take_back_failed_write(spool);
    return error;
}

void spool_flush(struct spool *spool)
{
    size_t count = spool->used;
    int callers_error = errno;
    if (count && !spool->error)
        spool->error = put_buffer(spool);
    spool->written += (off_t)count;
    spool->used = 0;
    errno = callers_error;
}

void spool_end_record(struct spool *spool)
{
    if (spool->used > BUFFER_BYTES - 2 * LONGEST_RECORD)
        spool_flush(spool);
}

berth_status spool_close(struct spool *spool)
{
    if (!spool)
        return BERTH_OK;
    spool_flush(spool);
    if (spool->written && !spool->error && !is_regular(spool))
        spool->error = put_ending(spool);
    if (close(spool->descriptor) != 0 && !spool->error)
        spool->error = errno;
    berth_status status = spool->error ? refuse(spool->path, spool->error) : BERTH_OK;
    free(spool);
    return status;
}
