#include "places/cufile.h"
#include "tests/places/services/mock_cufile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    POINTER_INVALID = 5012,
    NOT_OPENED_DIRECT = 5020
};

struct mock_cufile mock_cufile;

cufile_driver_open cuFileDriverOpen;
cufile_get_properties cuFileDriverGetProperties;
cufile_register cuFileHandleRegister;
cufile_deregister cuFileHandleDeregister;
cufile_transfer cuFileRead, cuFileWrite;

struct cufile_result cuFileDriverOpen(void)
{
    mock_cufile.starts++;
    return (struct cufile_result){.error = mock_cufile.start_error};
}

struct cufile_result cuFileDriverGetProperties(struct cufile_properties *properties)
{
    properties->module_major = mock_cufile.compatibility_mode ? 0 : 2;
    properties->control_flags = mock_cufile.may_fall_back ? CUFILE_MAY_FALL_BACK : 0;
    return (struct cufile_result){0};
}

struct cufile_result cuFileHandleRegister(void **handle, struct cufile_descriptor *descriptor)
{
    int fd = descriptor->handle.fd;
    int flags = fcntl(fd, F_GETFL);
    if (descriptor->type != CUFILE_DESCRIPTOR_IS_FD || flags < 0 || !(flags & O_DIRECT))
        return (struct cufile_result){.error = NOT_OPENED_DIRECT};
    if (mock_cufile.register_error)
        return (struct cufile_result){.error = mock_cufile.register_error};
    /* cuFile takes any alignment, which pread does only without the flag. */
    int *kept = malloc(sizeof *kept);
    if (!kept || fcntl(fd, F_SETFL, flags & ~O_DIRECT) != 0)
        abort();
    *kept = fd;
    *handle = kept;
    mock_cufile.handles++;
    return (struct cufile_result){0};
}

void cuFileHandleDeregister(void *handle)
{
    if (fcntl(*(int *)handle, F_GETFL) >= 0) /* one that was closed too early stays counted */
        mock_cufile.handles--;
    free(handle);
}

static ssize_t transfer(const int *fd, void *address, size_t bytes, off_t offset, bool writing)
{
    mock_cufile.transfers++;
    if (!mock_cufile.is_reachable(address, bytes))
        return -POINTER_INVALID;
    if (mock_cufile.transfer_result < 0) {
        errno = mock_cufile.transfer_errno;
        return mock_cufile.transfer_result;
    }
    if (mock_cufile.most_bytes && bytes > mock_cufile.most_bytes)
        bytes = mock_cufile.most_bytes;
    return writing ? pwrite(*fd, address, bytes, offset) : pread(*fd, address, bytes, offset);
}

ssize_t cuFileRead(void *handle, void *base, size_t bytes, off_t file_offset, off_t base_offset)
{
    return transfer(handle, (char *)base + base_offset, bytes, file_offset, false);
}

ssize_t cuFileWrite(void *handle, void *base, size_t bytes, off_t file_offset, off_t base_offset)
{
    return transfer(handle, (char *)base + base_offset, bytes, file_offset, true);
}
