#include "tests/places/conformance/kernels.h"

#include <stdio.h>

#define PTX_HEAD ".version 8.1\n.target sm_70\n.address_size 64\n"
#define ENTRY                                                      \
    ".visible .entry run(.param .u64 p, .param .u64 v) {\n"        \
    ".reg .pred more; .reg .u32 word; .reg .u64 at, value, now;\n" \
    "ld.param.u64 at, [p]; ld.param.u64 value, [v];\n"

enum {
    MOST_TWINS = 64,
    MOST_PARAMETER_BYTES = 1 << 16
};

static const char *const texts[KERNELS] = {
    [ADD] = PTX_HEAD ENTRY "cvt.u32.u64 word, value; red.global.add.u32 [at], word; ret; }\n",
    [HOLD] = PTX_HEAD ENTRY "mov.u64 now, %globaltimer; add.u64 value, value, now;\n"
                            "again: ld.volatile.global.u32 word, [at]; mov.u64 now, %globaltimer;\n"
                            "setp.eq.u32 more, word, 0; setp.lt.and.u64 more, now, value, more;\n"
                            "@more bra again; ret; }\n",
    [COUNT_DOWN] = PTX_HEAD
    ".extern .func cudaGraphSetConditional(.param .b64 h, .param .b32 s);\n" ENTRY
    "ld.global.u32 word, [at]; sub.u32 word, word, 1; st.global.u32 [at], word;\n"
    "{ .param .b64 h; .param .b32 s; st.param.b64 [h], value; st.param.b32 [s], word;\n"
    "call cudaGraphSetConditional, (h, s); } ret; }\n",
    [SWITCH_OFF] =
        PTX_HEAD ".extern .func (.param .b32 e)\n"
                 "cudaGraphKernelNodeSetEnabled(.param .b64 n, .param .b32 s);\n" ENTRY
                 "{ .param .b64 n; .param .b32 s; .param .b32 e; st.param.b64 [n], value;\n"
                 "st.param.b32 [s], 0; call (e), cudaGraphKernelNodeSetEnabled, (n, s); } ret; }\n",
};

struct arguments {
    enum kernel kernel;
    uint32_t *word;
    uint64_t value;
};

static void run_twin(void *argument)
{
    const struct arguments *given = argument;
    if (given->kernel == ADD)
        *given->word += (uint32_t)given->value;
    else if (given->kernel == COUNT_DOWN)
        HOOK(node, set_conditional)(given->value, --*given->word);
    else if (given->kernel == SWITCH_OFF)
        HOOK(node, set_node_enabled)((CUgraphDeviceNode)given->value, false);
}

/* A trial makes fewer than MOST_TWINS different launches. */
static CUresult launch_twin(struct arguments arguments, CUstream stream)
{
    static struct arguments kept[MOST_TWINS];
    static unsigned launches;
    struct twin twin = {.name = "a kernel",
                        .run = run_twin,
                        .argument = &kept[launches++ % MOST_TWINS],
                        .seconds = arguments.kernel == HOLD ? 1e-9 * (double)arguments.value : 0};
    *(struct arguments *)twin.argument = arguments;
    return HOOK(node, launch_twin)(stream, &twin);
}

CUkernel real_kernel(enum kernel kernel)
{
    static CUkernel loaded[KERNELS];
    CUlibrary library = NULL;
    if (!loaded[kernel]) {
        MUST(LibraryLoadData, &library, texts[kernel], NULL, NULL, 0, NULL, NULL, 0);
        MUST(LibraryGetKernel, &loaded[kernel], library, "run");
    }
    return loaded[kernel];
}

CUresult try_launch(enum kernel kernel, void *word, uint64_t value, CUstream stream)
{
    if (is_simulated())
        return launch_twin((struct arguments){kernel, word, value}, stream);
    CUfunction function = (CUfunction)real_kernel(kernel);
    return CALL(LaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&word, &value},
                NULL);
}

CUresult try_shape(berth_kernel shape, size_t parameter_bytes, CUstream stream)
{
    if (is_simulated())
        return HOOK(node, check_launch)(&shape, parameter_bytes) == BERTH_OK
                   ? CUDA_SUCCESS
                   : CUDA_ERROR_INVALID_VALUE;

    static char parameter[MOST_PARAMETER_BYTES];
    char text[256];
    CUlibrary library = NULL;
    CUkernel kernel = NULL;
    snprintf(text, sizeof text, PTX_HEAD ".visible .entry run(.param .b8 p[%zu]) { ret; }\n",
             parameter_bytes);
    CUresult result = CALL(LibraryLoadData, &library, text, NULL, NULL, 0, NULL, NULL, 0);
    if (result != CUDA_SUCCESS)
        return result;
    result = CALL(LibraryGetKernel, &kernel, library, "run");
    const uint32_t *grid = shape.grid, *block = shape.block;
    if (result == CUDA_SUCCESS)
        result =
            CALL(LaunchKernel, (CUfunction)kernel, grid[0] + !grid[0], grid[1] + !grid[1],
                 grid[2] + !grid[2], block[0] + !block[0], block[1] + !block[1],
                 block[2] + !block[2], shape.shared_bytes, stream, (void *[]){parameter}, NULL);
    MUST(StreamSynchronize, stream);
    MUST(LibraryUnload, library);
    return result;
}
