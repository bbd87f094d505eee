#include "scheduler/status_words.h"

#include "scheduler/scheduler.h"
#include "support/heap.h"

#include <stdlib.h>

enum {
    WORDS_IN_PAGE = 256,
    WORD_SPACING = 16, /* bytes: libraries may assume that `info` is aligned as an allocation is */
    PAGE_BYTES = WORDS_IN_PAGE * WORD_SPACING
};

struct status_slot {
    struct node node;
    int *word;
};

struct status_page {
    struct node node;
    void *memory;
    struct status_slot slots[WORDS_IN_PAGE];
};

static berth_status add_page(struct scheduler *scheduler)
{
    struct status_page *page = heap_allocate(sizeof *page);
    if (!page)
        return NO_HEAP("status words");
    scheduler_unlock(scheduler);
    berth_status status =
        berth_resource_allocate(&scheduler->machine->pinned, PAGE_BYTES, 0, &page->memory);
    scheduler_lock(scheduler);
    if (status != BERTH_OK) {
        free(page);
        return status;
    }
    queue_push(&scheduler->status_words.pages, &page->node);
    for (size_t i = 0; i < WORDS_IN_PAGE; i++) {
        page->slots[i].word = (int *)page->memory + i * WORD_SPACING / sizeof(int);
        queue_push(&scheduler->status_words.spare, &page->slots[i].node);
    }
    return BERTH_OK;
}

berth_status status_word_take(struct scheduler *scheduler, struct extras *extras)
{
    if (!scheduler->status_words.spare.first)
        TRY(add_page(scheduler));
    extras->status_slot = QUEUE_POP(&scheduler->status_words.spare, struct status_slot, node);
    extras->status_word = extras->status_slot->word;
    *extras->status_word = 0;
    return BERTH_OK;
}

void status_word_give(struct scheduler *scheduler, struct extras *extras)
{
    if (extras->status_slot)
        queue_push(&scheduler->status_words.spare, &extras->status_slot->node);
}

void status_words_destroy(struct scheduler *scheduler)
{
    for (struct status_page *page;
         (page = QUEUE_POP(&scheduler->status_words.pages, struct status_page, node));) {
        berth_resource_deallocate(&scheduler->machine->pinned, page->memory, PAGE_BYTES, 0);
        free(page);
    }
}
