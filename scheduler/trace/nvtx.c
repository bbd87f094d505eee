#include "scheduler/trace/nvtx.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include "support/quote.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdlib.h>

static nvtxDomainHandle_t domain;

static void create_domain(void)
{
    domain = nvtxDomainCreateA("Berth");
}

bool nvtx_connect(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *tool = getenv("NVTX_INJECTION64_PATH");
    return tool && *tool && pthread_once(&once, create_domain) == 0;
}

void nvtx_begin(const char *name, uint64_t *range)
{
    struct quoted label = quote(name, FOR_PEOPLE);
    nvtxEventAttributes_t attributes = {.version = NVTX_VERSION,
                                        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                        .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                        .message.ascii = label.text};
    if (range)
        *range = nvtxDomainRangeStartEx(domain, &attributes);
    else
        nvtxDomainRangePushEx(domain, &attributes);
}

void nvtx_end(const uint64_t *range)
{
    if (range)
        nvtxDomainRangeEnd(domain, *range);
    else
        nvtxDomainRangePop(domain);
}

#else /* Its headers come with the toolkit, but not with every package of cuda.h. */
#include "support/status.h"

bool nvtx_connect(void)
{
    return false;
}

void nvtx_begin(UNUSED const char *name, UNUSED uint64_t *range)
{
}

void nvtx_end(UNUSED const uint64_t *range)
{
}
#endif
