/* Exchanging structs with a program that was compiled against another version of the headers. */
#ifndef BERTH_SUPPORT_DESCRIPTOR_H
#define BERTH_SUPPORT_DESCRIPTOR_H

#include <berth/base.h>

/* Fields that the caller lacks become zero, as does all of a null descriptor. Fields that this
 * library lacks must be zero. `type` names the struct in the message. */
berth_status descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size,
                             const char *type);

/* Fields that this library lacks become zero. */
berth_status descriptor_write(void *theirs, size_t their_size, const void *ours, size_t our_size,
                              const char *type);

/* Refuses a size that no version of the struct can have, as both of those do. */
berth_status descriptor_check_size(size_t their_size, const char *type);

berth_status switch_check(berth_switch value, const char *field);
berth_status count_check(uint64_t count, uint64_t most, const char *field);

#endif
