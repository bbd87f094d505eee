/* Lines up threads that want the GIL for a moment each. Those that wait in the interpreter sleep,
 * and waking them costs more than a brief callable does. So they wait here, spinning, but only for
 * as long as the one ahead of them stays brief. It excludes nobody. */
#ifndef BERTH_PYTHON_CORE_TURNSTILE_H
#define BERTH_PYTHON_CORE_TURNSTILE_H

#include <stdint.h>

/* Returns a ticket to leave with. */
int64_t turnstile_enter(void);
void turnstile_leave(int64_t ticket);

#endif
