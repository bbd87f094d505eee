/* Submissions that are kept so that they can be made again: by Berth, from a recording, or by hand.
 * To the serial run there is no difference. */
#ifndef BERTH_TESTS_RUNTIME_RANDOM_SCRIPT_H
#define BERTH_TESTS_RUNTIME_RANDOM_SCRIPT_H

#include "tests/runtime/random/program.h"

#include <berth/replay.h>

enum {
    MAX_ENTRIES = 48,
    MOST_ENTRIES_IN_A_STEP = 14, /* with room left to end the temporaries */
    MOST_IN_A_LAUNCH = 100       /* entries, with each turn of a loop counted */
};

/* An action, with what its descriptor points at. */
struct task {
    struct action action;
    berth_dep deps[WORK_VIEWS];
    berth_task_desc desc;
    berth_kind kind;
    berth_kernel kernel;
    struct work kernel_args;
};

enum entry_kind {
    ENTRY_TASK,
    ENTRY_COPY,
    ENTRY_COPY_BOX,
    ENTRY_FILL, /* with its job's operand */
    ENTRY_PREFETCH,
    ENTRY_DISCARD,
    ENTRY_END_OF_TEMPORARY,
    ENTRY_LOOP /* its one access, if it has any, reads the condition */
};

/* Of the task, other kinds use only the accesses, the group and `desc.on`. */
struct entry {
    enum entry_kind kind;
    struct task task;
    unsigned times;  /* the most turns of a loop */
    unsigned length; /* of a loop's body, which follows it */
};

struct script {
    berth_recording *handle; /* null if it is repeated by hand */
    char letter;
    bool is_watched; /* each launch is made between two waits, so that the counters are its own */
    bool was_all_graph[2]; /* in some watched launch, and in some watched loop */
    bool is_maimed;        /* the heap failed while another was copied into it */
    unsigned count;
    struct entry entries[MAX_ENTRIES];
};

#define EACH_ENTRY(each, script)                                                               \
    for (struct entry *each = (script)->entries; (each) < (script)->entries + (script)->count; \
         (each)++)

#define EACH_ACCESS(each, entry)                              \
    for (struct access *each = (entry)->task.action.accesses; \
         (each) < (entry)->task.action.accesses + (entry)->task.action.access_count; (each)++)

static inline bool is_recording(const struct program *program)
{
    return program->open && program->open->handle;
}

/* What the contract says of a submission that is made again. */
enum prospect {
    RUNS,
    READS_NO_VALUE, /* so it is refused */
    IS_UNCLEAR
};

/* task_steps.c */
bool complete_task(struct program *program, const struct crew *crew, struct action action,
                   struct task *task);
const berth_task_desc *task_describe(const struct program *program, struct task *task);

/* entries.c: one submission */
struct entry entry_on(enum entry_kind kind, const struct access *from, const struct access *to);
uint32_t entry_tasks(const struct entry *entry);
bool entry_names_the_dead(struct entry *entry);
enum prospect entry_prospect(const struct program *program, struct entry *entry);
void narrate_entry(const struct program *program, const struct entry *entry);
void model_entry(struct program *program, const struct entry *entry);
void submit_entry(struct program *program, struct entry *entry);
void perform_entry(struct program *program, struct entry *entry);
void entry_redraw_arguments(struct program *program, struct entry *entry, bool may_fail);

/* operation_steps.c */
void perform_operation(struct program *program, struct entry *entry, uint64_t room);
void discard(struct program *program, struct datum *datum);

/* script.c: whole scripts */
struct script *script_open(struct program *program, struct leaning leaning);
void script_close(struct program *program);
void script_append(struct script *script, const struct entry *entry);
void script_add_a_task(struct program *program);
uint64_t script_task_count(struct script *script);
uint64_t script_weight(const struct script *script);
bool script_names_the_dead(struct script *script);
bool script_is_gated(struct program *program, struct script *script);
void script_mark_cancelled(struct script *script, bool cancelled);
void script_refresh_data(struct program *program, struct script *script);
void scripts_forget_group(struct program *program, unsigned group);

/* rehearsal.c: launches and loops in the serial run, which can be taken back */
struct snapshot *snapshot_take(const struct program *program);
void snapshot_restore(struct program *program, const struct snapshot *snapshot);

struct rehearsal {
    enum prospect prospect;
    unsigned turns; /* of the outermost loop */
    taints trouble; /* that it met */
};

/* `loop` is null for one launch. */
struct rehearsal rehearse(struct program *program, struct script *script, struct entry *loop);

/* launch_steps.c */
void launch_once(struct program *program, struct script *script);
void launch_in_a_loop(struct program *program, struct script *script);
void launch_and_cancel(struct program *program, struct script *script);

/* record_steps.c */
struct script *draw_recording(struct program *program);
void destroy_recording(struct program *program, struct script *script);
void update_folds(struct program *program, struct script *script);

#endif
