/* Reductions. Tasks that name a datum with berth_reduce run at the same time, wherever they are,
 * each on a private copy. When anything else next needs the datum, Berth combines the copies with
 * its earlier value, or with the identity if it was never written or was discarded.
 *
 * A copy is packed, and no other task touches it while the body runs. It holds the identity
 * combined with what any number of other contributors gave, and never the datum's own value. So a
 * body must combine its contribution into the copy, and neither overwrite it nor rely on it.
 *
 * A contributor that fails, is skipped or is cancelled spoils the result. Other contributors,
 * earlier ones too, may then be skipped. */
#ifndef BERTH_REDUCTION_H
#define BERTH_REDUCTION_H

#include <berth/task.h>

#define BERTH_MAX_REDUCER_ARGS 64

/* Integer sums wrap round. Minima and maxima ignore NaN. */
typedef enum berth_reduce_op BERTH_ENUM {
    BERTH_REDUCE_CUSTOM = 0,
    BERTH_REDUCE_SUM = 1,
    BERTH_REDUCE_MIN = 2,
    BERTH_REDUCE_MAX = 3
} berth_reduce_op;

typedef enum berth_scalar BERTH_ENUM {
    BERTH_SCALAR_OF_SHAPE = 0, /* as the `dtype` of the datum's shape says */
    BERTH_INT8 = 1,
    BERTH_INT16 = 2,
    BERTH_INT32 = 3,
    BERTH_INT64 = 4,
    BERTH_UINT8 = 5,
    BERTH_UINT16 = 6,
    BERTH_UINT32 = 7,
    BERTH_UINT64 = 8,
    BERTH_FLOAT32 = 9,
    BERTH_FLOAT64 = 10
} berth_scalar;

/* Either `op` and `scalar`, or bodies of the caller's.
 *
 * Those are as a berth_kind's, and must be associative and commutative. `identity` sets every
 * element of dependency 0, and `combine` folds dependency 1 into dependency 0. Dependency 0 may be
 * the datum's home, so it has strides. Give the `cuda` pair, the `cpu` pair, or both; copies move
 * to where there is a body for them. */
typedef struct berth_reducer {
    const char *name BERTH_ZERO; /* for messages; not copied */
    berth_reduce_op op BERTH_ZERO;
    /* An element may be several, as a complex number is. It may not contradict a `dtype`. */
    berth_scalar scalar BERTH_ZERO;
    berth_status (*identity_cuda)(berth_task *task) BERTH_ZERO;
    berth_status (*identity_cpu)(berth_task *task) BERTH_ZERO;
    berth_status (*combine_cuda)(berth_task *task) BERTH_ZERO;
    berth_status (*combine_cpu)(berth_task *task) BERTH_ZERO;
    const void *args BERTH_ZERO; /* for berth_task_args in those bodies; copied */
    uint64_t args_size BERTH_ZERO;
} berth_reducer;

BERTH_API berth_status berth_data_set_reducer_sized(berth_data *data, const berth_reducer *reducer,
                                                    size_t reducer_size);

/* Says how the tasks submitted from now on reduce into the datum. It gives the datum no value, and
 * never blocks. Tokens, read-only data and data with a length are refused. */
static inline berth_status berth_data_set_reducer(berth_data *data, const berth_reducer *reducer)
{
    return berth_data_set_reducer_sized(data, reducer, sizeof *reducer);
}

/* berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_FLOAT64) */
static inline berth_status berth_data_reduce_by(berth_data *data, berth_reduce_op op,
                                                berth_scalar scalar)
{
    /* In C++11, a struct whose fields have defaults cannot be initialised from a list. */
    static const berth_reducer blank BERTH_ZERO;
    berth_reducer reducer = blank;
    reducer.op = op;
    reducer.scalar = scalar;
    return berth_data_set_reducer(data, &reducer);
}

/* The datum must have a reducer, and the task may not name it again. The dependency takes no place,
 * box or reach, and is not for a lease or a collective. Each member of a grid contributes. */
static inline berth_dep berth_reduce(berth_data *data)
{
    berth_dep dep = {data, BERTH_REDUCE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}

#endif
