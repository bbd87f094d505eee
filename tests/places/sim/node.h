/* A simulated machine for a test that calls the driver table directly. */
#ifndef BERTH_TESTS_PLACES_SIM_NODE_H
#define BERTH_TESTS_PLACES_SIM_NODE_H

#include "places/sim/sim.h"
#include "tests/places/sim/kit.h"

#include <criterion/criterion.h>

#define GIB (UINT64_C(1) << 30)

#define FOUND(...) expect_finding(sim_check(node), (const char *[]){__VA_ARGS__, NULL})

void expect_finding(berth_status status, const char *const *phrases);
void expect_silence(void);

/* Retains every context and makes device 0's current. */
void open_node(const char *preset, uint64_t seed);
void open_node_with(struct sim_options options);
void open_one_gpu(void);

/* Ignores the verdict, as most tests leave their streams and memory behind. */
void close_node(void);
berth_status verdict_at_close(void);

void switch_to(int device);
void enable_peer(int device, int peer);

double now(void);

/* Twins named "writer" and "reader" that declare an access and do nothing. */
void touch(CUstream stream, struct footprint bytes, bool writes);
void touch_in_team(CUstream stream, struct footprint bytes, bool writes, uint64_t team);
void writes(CUstream stream, const void *base, size_t bytes);
void reads(CUstream stream, const void *base, size_t bytes);

/* A twin that declares nothing. It adds one to `runs`, unless that is null. */
CUresult launch(CUstream stream, double seconds, int *runs);
void occupy(CUstream stream, double seconds);

/* Opens an access whose owner is its name. */
void host_touch(const char *name, const void *base, size_t bytes, bool writes);

#endif
