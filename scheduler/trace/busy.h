/* How long at least one of many periods lasted, in a fixed space. They may come in any order. It is
 * exact unless a period comes so late that it ends or begins over half of MOST_SPELLS gaps back. */
#ifndef BERTH_SCHEDULER_TRACE_BUSY_H
#define BERTH_SCHEDULER_TRACE_BUSY_H

enum {
    MOST_SPELLS = 1024
};

/* Empty when zeroed. */
struct busy_time {
    unsigned count;
    /* Disjoint, and in order. Old ones are joined to save room, and then have gaps in them. */
    struct spell {
        double begin, end;
        double busy;
    } spells[MOST_SPELLS];
};

void busy_add(struct busy_time *time, double begin, double end);
double busy_seconds(const struct busy_time *time);

#endif
