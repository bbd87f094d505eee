/* Files, and the tasks that read and write them. A file is a token to the scheduler, which thus
 * orders its tasks and knows when to close it. */
#include "places/direct_io.h"
#include "runtime/data.h"
#include "runtime/operations.h"
#include "runtime/submit.h"
#include "support/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    berth_data *token;
    int descriptor;
    bool writable;
    uint64_t bytes;
    struct direct_file *direct;
    char path[];
};

/* The handle is the token itself, so that it is good for as long as a datum's would be. */
static struct file *file_of(const berth_file *handle)
{
    return datum_callback((const berth_data *)handle)->user;
}

static void file_free(void *argument)
{
    struct file *file = argument;
    if (file->direct)
        direct_close(file->direct);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file);
}

static berth_status system_error(const struct file *file, const char *action, int error)
{
    char text[128];
    return FAIL(BERTH_ERROR_IO, "%s %s: %s", action, file->path,
                strerror_r(error, text, sizeof text));
}

static berth_status file_open(berth_context *context, struct file *file, berth_file_mode mode)
{
    file->writable = mode != BERTH_FILE_READ;
    /* Without O_NONBLOCK, a pipe would hang here before it could be refused. */
    int flags = O_CLOEXEC | O_NONBLOCK | (file->writable ? O_RDWR : O_RDONLY);
    file->descriptor =
        open(file->path, flags | (mode == BERTH_FILE_CREATE ? O_CREAT | O_TRUNC : 0), 0666);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return system_error(file, "opening", errno);
    off_t end = S_ISDIR(facts.st_mode) ? -1 : lseek(file->descriptor, 0, SEEK_END);
    if (end < 0)
        return system_error(file, "opening", S_ISDIR(facts.st_mode) ? EISDIR : errno);
    file->bytes = (uint64_t)end;

    if (context->scheduler.devices)
        file->direct = direct_open(context->scheduler.machine, file->path, file->writable);
    berth_data_desc token = {.name = file->path, .release = file_free, .user = file};
    TRY(data_define_token(context, token, &file->token));
    file->token->only_orders = true;
    return BERTH_OK;
}

berth_status berth_file_open(berth_context *context, const char *path, berth_file_mode mode,
                             berth_file **file)
{
    REQUIRE(context);
    REQUIRE(path);
    REQUIRE(file);
    if (mode < BERTH_FILE_READ || mode > BERTH_FILE_UPDATE)
        return FAIL(BERTH_ERROR_INVALID, "%d is no mode to open %s in", (int)mode, path);
    TRY(context_check_usable(context));
    TRY(context_check_alone(context, __func__));
    TRY(io_threads_start(&context->scheduler));
    size_t path_size = strlen(path) + 1;
    struct file *made = heap_allocate(sizeof *made + path_size);
    if (!made)
        return NO_HEAP("a file");
    memcpy(made->path, path, path_size);
    berth_status status = file_open(context, made, mode);
    if (status == BERTH_OK)
        *file = (berth_file *)made->token;
    else
        file_free(made);
    return status;
}

void berth_file_close(berth_file *file)
{
    berth_data_destroy((berth_data *)file);
}

uint64_t berth_file_bytes(const berth_file *file)
{
    return file ? file_of(file)->bytes : 0;
}

const char *berth_file_route(const berth_file *file)
{
    if (!file || !file_of(file)->token->context->scheduler.devices)
        return "host";
    return file_of(file)->direct ? "direct" : "staged";
}

struct transfer {
    struct file *file;
    uint64_t offset, bytes;
    bool writing;
};

static int64_t transfer_some(const struct transfer *transfer, const struct access *access,
                             uint64_t done)
{
    struct file *file = transfer->file;
    char *address = access->address + done;
    uint64_t bytes = transfer->bytes - done;
    uint64_t offset = transfer->offset + done;
    if (is_device_memory(access->memory))
        return direct_transfer(
            file->direct,
            access->data->context->scheduler.gpus[memory_device(access->memory)].device, address,
            bytes, offset, transfer->writing);
    return transfer->writing ? pwrite(file->descriptor, address, bytes, (off_t)offset)
                             : pread(file->descriptor, address, bytes, (off_t)offset);
}

static berth_status run_transfer(berth_task *task)
{
    struct transfer transfer = *(const struct transfer *)task->args;
    const berth_data *data = task->accesses->data;
    if (data->has_length && transfer.writing)
        transfer.bytes = berth_task_length(task, 0) * data->element_size;
    else if (data->has_length)
        TRY(berth_task_set_length(task, 0, transfer.bytes / data->element_size));

    const char *action = transfer.writing ? "writing" : "reading";
    for (uint64_t done = 0; done < transfer.bytes;) {
        int64_t moved = transfer_some(&transfer, task->accesses, done);
        if (moved < 0 && errno != EINTR)
            return system_error(transfer.file, action, errno);
        if (moved == 0)
            return FAIL(BERTH_ERROR_IO,
                        "%s %s: it ends after %" PRIu64 " of the %" PRIu64
                        " bytes from offset %" PRIu64,
                        action, transfer.file->path, done, transfer.bytes, transfer.offset);
        done += moved > 0 ? (uint64_t)moved : 0;
    }
    return BERTH_OK;
}

static berth_status check_transfer(const struct transfer *transfer, const berth_data *data)
{
    const char *path = transfer->file->path;
    if (data->frame)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "datum \"%s\" is a tile with a halo, which file I/O does not take",
                    datum_name(data));
    if (transfer->writing && !transfer->file->writable)
        return FAIL(BERTH_ERROR_INVALID, "%s was opened only for reading", path);
    bool fits = data->has_length
                    ? transfer->bytes <= data->bytes && transfer->bytes % data->element_size == 0
                    : transfer->bytes == data->bytes;
    if (!fits)
        return FAIL(BERTH_ERROR_INVALID,
                    "%" PRIu64 " bytes of %s do not fit datum \"%s\", which has %" PRIu64
                    " in elements of %" PRIu64,
                    transfer->bytes, path, datum_name(data), data->bytes, data->element_size);
    if (transfer->offset > INT64_MAX - transfer->bytes)
        return FAIL(BERTH_ERROR_INVALID, "the offset %" PRIu64 " in %s is too large",
                    transfer->offset, path);
    if (data->home.address && datum_home_footprint(data).rank)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "datum \"%s\" wraps strided memory, which file I/O does not take",
                    datum_name(data));
    return BERTH_OK;
}

static berth_status choose_place(const struct file *file, berth_exec on, berth_place *place)
{
    const berth_context *context = file->token->context;
    if (on.kind != BERTH_EXEC_AUTO && on.kind != BERTH_EXEC_HOST && on.kind != BERTH_EXEC_DEVICE)
        return FAIL(BERTH_ERROR_INVALID, "file I/O is `on` the host or a device");
    if (on.kind == BERTH_EXEC_DEVICE)
        TRY(context_check_device(context, on.device));
    *place = berth_place_host();
    if (file->direct && on.kind != BERTH_EXEC_HOST)
        *place = berth_place_device(on.kind == BERTH_EXEC_DEVICE
                                        ? on.device
                                        : scheduler_first_gpu(&context->scheduler)->ordinal);
    return BERTH_OK;
}

static berth_status submit_transfer(struct transfer transfer, berth_data *data,
                                    const berth_operation_desc *desc, size_t desc_size)
{
    static const berth_kind read_kind = {.name = "read file", .cpu = run_transfer};
    static const berth_kind write_kind = {.name = "write file", .cpu = run_transfer};
    berth_data *token = transfer.file->token;
    berth_dep deps[] = {
        transfer.writing ? berth_read(data) : berth_write(data),
        transfer.writing ? berth_update(token) : berth_read(token),
    };
    berth_task_desc task = {.kind = transfer.writing ? &write_kind : &read_kind,
                            BERTH_ARGS(transfer),
                            .deps = deps,
                            .dep_count = 2,
                            .cost.bytes = (double)transfer.bytes};
    TRY(check_transfer(&transfer, data));
    TRY(operation_describe(desc, desc_size, &task));
    TRY(choose_place(transfer.file, task.on, &deps[0].place));
    task.on = berth_exec_host();
    return submit_io(token->context, &task);
}

berth_status berth_file_read_sized(berth_file *file, uint64_t offset, uint64_t bytes,
                                   berth_data *to, const berth_operation_desc *desc,
                                   size_t desc_size)
{
    REQUIRE(file);
    REQUIRE(to);
    return submit_transfer((struct transfer){file_of(file), offset, bytes, false}, to, desc,
                           desc_size);
}

berth_status berth_file_write_sized(berth_file *file, uint64_t offset, berth_data *from,
                                    const berth_operation_desc *desc, size_t desc_size)
{
    REQUIRE(file);
    REQUIRE(from);
    return submit_transfer((struct transfer){file_of(file), offset, from->bytes, true}, from, desc,
                           desc_size);
}
