/* The ranks of MPI_COMM_WORLD as a team, for which rank 0 alone speaks. */
#ifndef EXAMPLES_WORLD_WORLD_H
#define EXAMPLES_WORLD_WORLD_H

#include "examples/tiled/team.h"

/* Starts MPI. From then on, however rank 0 exits, it tells those that follow it, and ends MPI. */
rank_team world_start(int *argc, char ***argv);

/* Every rank but 0 follows it: this blocks until rank 0 exits, and then exits likewise, or else
 * until rank 0 lets it go on. */
void world_follow(void);
void world_let_go_on(void);

/* Of a figure over the ranks. */
uint64_t world_total(uint64_t own);
uint64_t world_most(uint64_t own);
double world_longest(double seconds);

#endif
