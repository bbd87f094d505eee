/* Cutting a recording's steps into the pieces of a program, which starts empty. */
#ifndef BERTH_RUNTIME_REPLAY_COMPILE_H
#define BERTH_RUNTIME_REPLAY_COMPILE_H

#include "runtime/replay/program.h"

berth_status compile_launch(berth_recording *recording, struct program *program);

/* `condition` may be null. */
berth_status compile_loop(berth_recording *recording, berth_data *condition,
                          struct program *program);

#endif
