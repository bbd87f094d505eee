/* One program on several processes, or *ranks*. berth/mpi.h makes such a context.
 *
 * Every rank makes the same calls on it, in the same order: those that define, resize or destroy
 * data, set a reducer, submit, copy, discard, gather, acquire, release or wait. A task runs on one
 * rank, and Berth sends it what it reads. Only a task's kind, dependencies and rank must agree; its
 * arguments, device and group need not. Ranks whose calls differ get BERTH_ERROR_DIVERGED, with the
 * place; but releases are not compared.
 *
 * A datum's `owner` always has its value. Another rank holds a copy only once it has used it, and
 * until that is stale or the context's `copy_budget` drops it. A datum travels whole, whatever box
 * a task names, so all of it must have a value; but berth_data_copy_box sends only its box, to the
 * owner of the destination. A token orders a task after its writers on other ranks, but not after
 * its readers there.
 *
 * A task runs on the owner of the first datum that it writes; or else of the first that it reads;
 * or else of one that it reduces into; or else on rank 0. Tokens count last. BERTH_ON_RANK
 * overrules that, and what the task writes is then sent to its owner.
 *
 * These calls change their meaning:
 *
 *   A wait on the context or a datum,   waits for all ranks, and returns the same on each: the
 *   unwrapping, destroying the context  failure of the lowest rank that has one. Wrapped memory
 *                                       holds the result on the owner, and where it was gathered.
 *                                       No interrupter is heeded, and no lease may be held.
 *   Acquiring                           lends the value on every rank. Only the owner's writes
 *                                       count. With a lease held, it is refused if a task has been
 *                                       submitted since the last acquire, and the window does not
 *                                       limit tasks. No interrupter is heeded.
 *   Submitting, and copying             refuses only what every rank can see. Whatever else is
 *                                       wrong with a task fails it, for the next wait to report.
 *                                       A rank that gets BERTH_NOT_READY or is interrupted must
 *                                       submit that same task next.
 *   Any of the calls that must agree    may block while this rank is 32,768 calls ahead of another.
 *   Groups, fences, prefetches, keeps   concern this rank's tasks and copies alone, so ranks need
 *   and counters                        not agree on them.
 *
 * Tiles, files, open tasks and recordings are BERTH_ERROR_UNSUPPORTED. So are the calls that ranks
 * must agree on, from a body or a callback, where berth_data_destroy leaves the datum to the
 * context. After a device fault or a failed network on one rank, the context of every rank can only
 * be destroyed.
 *
 * An ordinary context is rank 0 of 1, so all that is declared here works there too. */
#ifndef BERTH_RANKS_H
#define BERTH_RANKS_H

#include <berth/data.h>

#define BERTH_EVERY_RANK INT32_MAX /* for berth_data_gather alone */
#define BERTH_NO_RANK (-2)         /* refused wherever a rank is asked for */

/* BERTH_SUBMIT(context, .kind = &report, BERTH_DEPS(berth_read(x)), BERTH_ON_RANK(0)) */
#define BERTH_ON_RANK(rank) .rank_plus_one = ((uint32_t)(rank) + 1)

/* The calling process's rank, and how many there are. Zero for null. */
BERTH_API int berth_context_rank(const berth_context *context);
BERTH_API int berth_context_ranks(const berth_context *context);

/* Zero for null. */
BERTH_API int berth_data_owner(const berth_data *data);

/* Sends the value to a rank, or to BERTH_EVERY_RANK, in task order. That copy is outside the
 * budget, and stays until it is stale. After the next wait, memory that the datum wraps there holds
 * it, unless that is read-only. Blocks while the window is full. */
BERTH_API berth_status berth_data_gather(berth_data *data, int rank);

/* The owner of item `index` of `count`, which are dealt out in runs that differ by one at most.
 * This and berth_owner_cyclic give BERTH_NO_RANK for arguments that make no sense. */
BERTH_API int berth_owner_blocked(uint64_t index, uint64_t count, int ranks);

/* Ranks in rows and columns. This struct never grows. */
typedef struct berth_rank_grid {
    int32_t rows, columns;
} berth_rank_grid;

/* The squarest grid of that many, with no more rows than columns, which spreads the work on a
 * lower triangle more evenly. For fewer than one, no rank owns anything in it. */
BERTH_API berth_rank_grid berth_rank_grid_of(int ranks);

/* The owner of block (i, j) in a two-dimensional block-cyclic layout. Ranks go row by row. */
BERTH_API int berth_owner_cyclic(uint64_t i, uint64_t j, berth_rank_grid grid);

#endif
