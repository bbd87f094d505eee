#include "support/descriptor.h"

#include "support/bits.h"
#include "support/status.h"

#include <string.h>

static void copy_and_pad(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    if (from)
        memcpy(to, from, min_u64(to_size, from_size));
}

berth_status descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size,
                             const char *type)
{
    for (size_t offset = our_size; theirs && offset < their_size; offset++)
        if (((const char *)theirs)[offset])
            return FAIL(BERTH_ERROR_UNSUPPORTED,
                        "%s sets a field at byte %zu, which is newer than this library (%s)", type,
                        offset, berth_version());
    copy_and_pad(ours, our_size, theirs, their_size);
    return BERTH_OK;
}

void descriptor_write(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    copy_and_pad(theirs, their_size, ours, our_size);
}

berth_status switch_check(berth_switch value, const char *field)
{
    if (value == BERTH_DEFAULT || value == BERTH_OFF || value == BERTH_ON)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID, "`%s` is %d, not BERTH_DEFAULT, BERTH_OFF or BERTH_ON", field,
                (int)value);
}
