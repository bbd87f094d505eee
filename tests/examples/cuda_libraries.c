#include "tests/examples/second_file.h"

#include <berth/berth.h>
#include <criterion/criterion.h>
#include <pthread.h>
#include <string.h>

#define OK(call) cr_assert_eq(call, BERTH_OK, "%s", berth_last_error())

enum {
    STREAMS = 4,
    THREADS = 2,
    GEMMS = 64,
    ORDER = 128,
    ELEMENTS = ORDER * ORDER
};

static berth_machine *machine;
static berth_context *context;

static void start(const char *driver)
{
    OK(berth_machine_create(&(berth_machine_desc){.driver = driver}, &machine));
    berth_machine_info info;
    OK(berth_machine_query(machine, &info));
    if (info.devices == 0 && strcmp(driver, "none") != 0)
        cr_skip_test("no GPU: %s", info.no_device);
    const berth_context_desc desc = {.machine = machine,
                                     .devices = info.devices ? (const int[]){0} : NULL,
                                     .device_count = info.devices ? 1 : 0,
                                     .streams = STREAMS};
    OK(berth_context_create(&desc, &context));
}

static void stop(void)
{
    OK(berth_context_destroy(context));
    OK(berth_machine_destroy(machine));
}

static berth_data *wrap(void *memory, size_t bytes)
{
    berth_data *data = NULL;
    OK(berth_data_wrap(context, memory, BERTH_SHAPE(char, bytes), &data));
    return data;
}

/* One GEMM, and what its body saw. */
typedef struct product {
    double values[ELEMENTS];
    berth_data *data;
    berth_status submitted;
    berth_stream stream, bound_stream;
    cublasHandle_t handle, second_handle;
    void *workspace;
} product;

static double operand[ELEMENTS];
static berth_data *operand_data;
static product products[GEMMS];

static berth_status gemm(berth_task *task)
{
    int index = *(const int *)berth_task_args(task);
    product *seen = &products[index];
    seen->stream = berth_task_stream(task);
    if (berth_task_cublas(task, &seen->handle) != BERTH_OK ||
        cublas_from_second_file(task, &seen->second_handle) != BERTH_OK ||
        berth_task_workspace(task, 4096, &seen->workspace) != BERTH_OK)
        return BERTH_ERROR_TASK;
    cublasGetStream(seen->handle, &seen->bound_stream);
    const double *a = berth_task_data(task, 0), alpha = index + 1, beta = 0;
    return berth_task_check_cublas(task, cublasDgemm(seen->handle, CUBLAS_OP_N, CUBLAS_OP_N, ORDER,
                                                     ORDER, ORDER, &alpha, a, ORDER, a, ORDER,
                                                     &beta, berth_task_data(task, 1), ORDER));
}

static void *submit_share(void *first)
{
    static const berth_kind kind = {.name = "gemm", .cuda = gemm};
    for (int i = (int)((product *)first - products); i < GEMMS; i += THREADS)
        products[i].submitted =
            BERTH_SUBMIT(context, .kind = &kind, BERTH_ARGS(i), .cost.seconds = 1e-3,
                         BERTH_DEPS(berth_read(operand_data), berth_write(products[i].data)));
    return NULL;
}

static void run_gemms(void)
{
    start("auto");
    operand_data = wrap(operand, sizeof operand);
    memset(products, 0, sizeof products);
    for (int i = 0; i < GEMMS; i++)
        products[i].data = wrap(products[i].values, sizeof products[i].values);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, submit_share, &products[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    stop();
}

static void expect_one_handle_a_stream(void)
{
    int streams = 0;
    for (const product *a = products; a < products + GEMMS; a++) {
        cr_assert_eq(a->submitted, BERTH_OK);
        cr_assert_eq(a->second_handle, a->handle);
        cr_assert_eq(a->bound_stream, a->stream);
        bool new_stream = true;
        for (const product *b = products; b < a; b++) {
            cr_assert_eq(a->handle == b->handle, a->stream == b->stream);
            cr_assert_eq(a->workspace == b->workspace, a->stream == b->stream);
            new_stream = new_stream && a->stream != b->stream;
        }
        streams += new_stream;
    }
    cr_assert(streams > 1 && streams <= STREAMS, "%d streams", streams);
}

Test(cuda_libraries, gemms_from_two_threads_share_one_handle_a_stream)
{
    static double square[ELEMENTS], first_run[GEMMS][ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        operand[i] = 1.0 / (1 + i % 97);
    for (int i = 0; i < ELEMENTS; i++)
        for (int k = 0; k < ORDER; k++)
            square[i] += operand[i % ORDER + k * ORDER] * operand[k + i / ORDER * ORDER];

    run_gemms();
    expect_one_handle_a_stream();
    for (int i = 0; i < GEMMS; i++)
        memcpy(first_run[i], products[i].values, sizeof first_run[i]);
    run_gemms();
    expect_one_handle_a_stream();
    int wrong = 0, unrepeatable = 0;
    for (int i = 0; i < GEMMS; i++) {
        for (int e = 0; e < ELEMENTS; e++) {
            double error = products[i].values[e] / (i + 1) - square[e];
            wrong += !(error > -1e-12 && error < 1e-12);
            unrepeatable += products[i].values[e] != first_run[i][e];
        }
    }
    cr_assert_eq(wrong, 0);
    cr_assert_eq(unrepeatable, 0);
}

static berth_status factor(berth_task *task)
{
    cusolverDnHandle_t solver = NULL;
    berth_stream bound = NULL;
    double *a = berth_task_data(task, 0);
    int length = 0;
    void *workspace = NULL;
    if (berth_task_cusolver(task, &solver) || cusolverDnGetStream(solver, &bound) ||
        bound != berth_task_stream(task) ||
        cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, 2, a, 2, &length) ||
        berth_task_workspace(task, 1, &workspace) ||
        berth_task_workspace(task, (1 << 20) + length * sizeof *a, &workspace))
        return berth_task_fail(task, "no usable cuSOLVER handle and workspace");
    return berth_task_check_cusolver(task, cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, 2, a, 2,
                                                            workspace, length,
                                                            berth_task_status_word(task)));
}

Test(cuda_libraries, cusolver_factors_a_matrix)
{
    start("auto");
    double a[] = {4, 2, 0, 10};
    berth_data *data = wrap(a, sizeof a);
    static const berth_kind kind = {.name = "factor", .cuda = factor, .status_word = BERTH_ON};
    OK(BERTH_SUBMIT(context, .kind = &kind, BERTH_DEPS(berth_update(data))));
    stop();
    cr_assert_float_eq(a[0], 2, 1e-14);
    cr_assert_float_eq(a[1], 1, 1e-14);
    cr_assert_float_eq(a[3], 3, 1e-14);
}

/* Doubles a vector, by way of a workspace of the size that it is given. */
static berth_status double_through_workspace(berth_task *task)
{
    const size_t *bytes = berth_task_args(task);
    cublasHandle_t blas = NULL;
    void *workspace = NULL;
    if (berth_task_cublas(task, &blas) || berth_task_workspace(task, *bytes, &workspace))
        return BERTH_ERROR_TASK;
    double *x = berth_task_data(task, 0);
    const double one = 1;
    cublasStatus_t result = cublasDcopy(blas, ORDER, x, 1, workspace, 1);
    if (result == CUBLAS_STATUS_SUCCESS)
        result = cublasDaxpy(blas, ORDER, &one, workspace, 1, x, 1);
    return berth_task_check_cublas(task, result);
}

Test(cuda_libraries, a_recording_keeps_its_handles_and_growing_workspaces)
{
    static const berth_kind kind = {.name = "double", .cuda = double_through_workspace};
    static double vectors[GEMMS][ORDER];
    berth_recording *recording;
    start("auto");
    OK(berth_recording_begin(context, &recording));
    for (int i = 0; i < GEMMS; i++) {
        const size_t bytes = (i + 1) * sizeof vectors[i];
        vectors[i][ORDER - 1] = i;
        OK(BERTH_SUBMIT(context, .kind = &kind, BERTH_ARGS(bytes),
                        BERTH_DEPS(berth_update(wrap(vectors[i], sizeof vectors[i])))));
    }
    OK(berth_recording_end(recording));
    for (int launch = 0; launch < 10; launch++)
        OK(berth_recording_launch(recording));
    OK(berth_context_wait(context));
    OK(berth_recording_check(recording));
    berth_counters counters;
    OK(berth_context_counters(context, &counters));
    cr_assert_eq(counters.graph_launches, 10);
    stop();
    for (int i = 0; i < GEMMS; i++)
        cr_assert_eq(vectors[i][ORDER - 1], 1024.0 * i);
}

static berth_status compress_rows(berth_task *task)
{
    cusparseHandle_t sparse = NULL;
    berth_stream bound = NULL;
    if (berth_task_cusparse(task, &sparse) || cusparseGetStream(sparse, &bound) ||
        bound != berth_task_stream(task))
        return berth_task_fail(task, "no usable cuSPARSE handle");
    return berth_task_check_cusparse(task, cusparseXcoo2csr(sparse, berth_task_data(task, 0), 4, 3,
                                                            berth_task_data(task, 1),
                                                            CUSPARSE_INDEX_BASE_ZERO));
}

Test(cuda_libraries, cusparse_compresses_row_indices)
{
    start("auto");
    int rows[] = {0, 0, 0, 2}, starts[4] = {0};
    berth_data *in = wrap(rows, sizeof rows), *out = wrap(starts, sizeof starts);
    static const berth_kind kind = {.name = "compress", .cuda = compress_rows};
    OK(BERTH_SUBMIT(context, .kind = &kind, BERTH_DEPS(berth_read(in), berth_write(out))));
    stop();
    const int expected[] = {0, 3, 3, 4};
    cr_assert_arr_eq(starts, expected, sizeof starts);
}

static berth_status go_wrong(berth_task *task)
{
    cublasHandle_t handle = NULL;
    switch (*(const int *)berth_task_args(task)) {
    case 0:
        return berth_task_check_cuda(task, cudaErrorInvalidValue);
    case 1:
        return berth_task_check_cublas(task, CUBLAS_STATUS_NOT_SUPPORTED);
    case 2:
        return berth_task_check_cusolver(task, CUSOLVER_STATUS_ZERO_PIVOT);
    case 3:
        return berth_task_check_cusolver(task, CUSOLVER_STATUS_INVALID_WORKSPACE);
    case 4:
        return berth_task_check_cusparse(task, CUSPARSE_STATUS_ALLOC_FAILED);
    default:
        return berth_task_cublas(task, &handle);
    }
}

Test(cuda_libraries, errors_fail_the_task_by_name)
{
    static const char *const phrases[] = {
        "cudaErrorInvalidValue",       "CUBLAS_STATUS_NOT_SUPPORTED",  "CUSOLVER_STATUS_ZERO_PIVOT",
        "cuSOLVER returned status 31", "CUSPARSE_STATUS_ALLOC_FAILED", "on the host has no CUDA",
    };
    static const berth_kind kind = {.name = "go wrong", .cpu = go_wrong};
    start("none");
    for (int i = 0; i < (int)(sizeof phrases / sizeof *phrases); i++) {
        OK(BERTH_SUBMIT(context, .kind = &kind, BERTH_ARGS(i)));
        cr_assert_eq(berth_context_wait(context), BERTH_ERROR_TASK);
        cr_assert(strstr(berth_last_error(), phrases[i]), "%s", berth_last_error());
    }
    stop();
}

static berth_status ask_for_too_much(berth_task *task)
{
    void *workspace;
    return berth_task_workspace(task, (size_t)1 << 50, &workspace);
}

static berth_status check_last_error(berth_task *task)
{
    return berth_task_check_cuda(task, cudaGetLastError());
}

Test(cuda_libraries, an_error_is_not_left_for_the_next_body)
{
    static const berth_kind greedy = {.name = "greedy", .cuda = ask_for_too_much};
    static const berth_kind innocent = {.name = "innocent", .cuda = check_last_error};
    start("auto");
    /* The dispatcher and a caller that waits each run some bodies. */
    for (int round = 0; round < 32; round++) {
        OK(BERTH_SUBMIT(context, .kind = &greedy));
        cr_assert_eq(berth_context_wait(context), BERTH_ERROR_TASK);
        OK(BERTH_SUBMIT(context, .kind = &innocent));
        OK(berth_context_wait(context));
    }
    stop();
}
