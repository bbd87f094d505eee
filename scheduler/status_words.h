/* Status words for tasks on devices. They lie in pinned memory, where kernels write them directly,
 * so one costs no driver call. */
#ifndef BERTH_SCHEDULER_STATUS_WORDS_H
#define BERTH_SCHEDULER_STATUS_WORDS_H

#include "scheduler/task.h"

struct scheduler;

struct status_words {
    struct queue pages;
    struct queue spare;
};

/* Gives the task a zeroed word. May let go of the lock. */
berth_status status_word_take(struct scheduler *scheduler, struct extras *extras);

/* Takes back the task's word, if it has one. No kernel may still write it. */
void status_word_give(struct scheduler *scheduler, struct extras *extras);

void status_words_destroy(struct scheduler *scheduler);

#endif
