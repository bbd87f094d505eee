#include "support/descriptor.h"

#include "support/bits.h"
#include "support/status.h"

#include <inttypes.h>
#include <string.h>

/* Far more than any will grow to. A size beyond it is not that of a struct. */
enum {
    MOST_STRUCT_BYTES = 4096
};

berth_status descriptor_check_size(size_t their_size, const char *type)
{
    /* Any other would cut a field in two. */
    if (their_size && their_size <= MOST_STRUCT_BYTES && their_size % sizeof(uint64_t) == 0)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID,
                "the size given for %s is %zu, but must be a multiple of 8, from 8 to %d", type,
                their_size, MOST_STRUCT_BYTES);
}

static void copy_and_pad(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    if (from)
        memcpy(to, from, min_u64(to_size, from_size));
}

berth_status descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size,
                             const char *type)
{
    if (theirs && their_size != our_size)
        TRY(descriptor_check_size(their_size, type));
    for (size_t offset = our_size; theirs && offset < their_size; offset++)
        if (((const char *)theirs)[offset])
            return FAIL(BERTH_ERROR_UNSUPPORTED,
                        "%s sets a field at byte %zu, which is newer than this library (%s)", type,
                        offset, berth_version());
    copy_and_pad(ours, our_size, theirs, their_size);
    return BERTH_OK;
}

berth_status descriptor_write(void *theirs, size_t their_size, const void *ours, size_t our_size,
                              const char *type)
{
    TRY(descriptor_check_size(their_size, type));
    copy_and_pad(theirs, their_size, ours, our_size);
    return BERTH_OK;
}

berth_status switch_check(berth_switch value, const char *field)
{
    if (value == BERTH_DEFAULT || value == BERTH_OFF || value == BERTH_ON)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID, "`%s` is %d, not BERTH_DEFAULT, BERTH_OFF or BERTH_ON", field,
                (int)value);
}

berth_status count_check(uint64_t count, uint64_t most, const char *field)
{
    if (count <= most)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID, "`%s` is %" PRIu64 ", but the most is %" PRIu64, field, count,
                most);
}
