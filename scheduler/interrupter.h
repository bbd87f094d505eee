/* The calling thread's interrupter; see berth/interrupter.h. */
#ifndef BERTH_SCHEDULER_INTERRUPTER_H
#define BERTH_SCHEDULER_INTERRUPTER_H

#include <berth/base.h>

/* The seconds until it is to be asked: infinite if there is none, and not above zero if now. */
double interrupter_due_in(void);

/* Asks it, if that is due. Call it with no lock. */
berth_status interrupter_ask(void);

#endif
