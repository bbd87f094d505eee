/* The beginning and the end of logical data. */
#ifndef BERTH_RUNTIME_DATA_H
#define BERTH_RUNTIME_DATA_H

#include "runtime/upkeep.h"

/* A token with the descriptor's name and callback. */
berth_status data_define_token(berth_context *context, berth_data_desc desc, berth_data **data);

/* Shape-only data of Berth's own, which no other rank knows of. A zeroed shape makes a token. */
berth_status data_define_own(berth_context *context, const char *name, berth_shape shape,
                             berth_data **data);

/* This rank's part of the public calls. */
void data_destroy_here(berth_data *data);
berth_status data_unwrap_here(berth_data *data);

/* A stale tile for a box of its parent, which is not yet registered. Null if memory has run out. */
berth_data *data_new_tile(const berth_data *parent, const struct span *box, const char *name);

/* Destroys a datum and its tiles, but wakes nobody. Call it with the submission lock. */
void data_release(berth_data *data);

/* Hands a destroyed datum's memory back and frees it, once the scheduler has done with it. */
void data_forget(berth_data *data);

/* For the context's destruction: the first starts their release, the second follows it. */
void data_destroy_all(berth_context *context);
void data_free_all(berth_context *context);

/* Has the next wait write the datum home. Call it with the submission lock. */
static inline void data_unsettle(berth_data *data)
{
    struct list *unsettled = &data->context->unsettled;
    if (data->writes_back && !list_holds(unsettled, &data->unsettled))
        list_append(unsettled, &data->unsettled);
}

/* Notes a write that is about to be posted. Call it with the submission lock. */
static inline void data_note_write(berth_data *data, const struct span *box, memory_id memory)
{
    if (!data->defined)
        data->defined = true;
    if (data->upkeep)
        upkeep_before_write(data, box);
    if (data->broadcast_to)
        data->broadcast_to = 0;
    bool at_home = memory == data->home_memory;
    if (data->rewritten_at_home != (at_home && !box))
        data->rewritten_at_home = at_home && !box;
    if (!at_home)
        data_unsettle(data);
}

/* Likewise for a discard. */
static inline void data_note_discard(berth_data *data)
{
    data->defined = data->bytes == 0;
    if (data->upkeep)
        upkeep_before_write(data, NULL);
    data->broadcast_to = 0;
}

static inline void data_settle(berth_data *data)
{
    if (list_holds(&data->context->unsettled, &data->unsettled))
        list_remove(&data->context->unsettled, &data->unsettled);
}

#endif
