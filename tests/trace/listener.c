#include "tests/trace/listener.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct hearing hearing;
static _Thread_local int depth;

static nvtxDomainHandle_t create_domain(const char *name)
{
    (void)snprintf(hearing.domain, sizeof hearing.domain, "%s", name);
    return (nvtxDomainHandle_t)&hearing;
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    struct hearing *heard = (struct hearing *)domain;
    pthread_mutex_lock(&lock);
    size_t used = strlen(heard->names);
    (void)snprintf(heard->names + used, sizeof heard->names - used, "[%s]",
                   attributes->message.ascii);
    heard->open++;
    pthread_mutex_unlock(&lock);
    return 1;
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t range)
{
    pthread_mutex_lock(&lock);
    ((struct hearing *)domain)->open -= (int)range;
    pthread_mutex_unlock(&lock);
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    start(domain, attributes);
    return depth++;
}

static int pop(nvtxDomainHandle_t domain)
{
    end(domain, depth > 0);
    return --depth;
}

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size))
        return 0;
    *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *table[NVTX_CBID_CORE2_DomainRangeStartEx] = (NvtxFunctionPointer)start;
    *table[NVTX_CBID_CORE2_DomainRangeEnd] = (NvtxFunctionPointer)end;
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    return 1;
}

struct hearing listener_take(void)
{
    pthread_mutex_lock(&lock);
    struct hearing heard = hearing;
    hearing.names[0] = '\0';
    pthread_mutex_unlock(&lock);
    return heard;
}

int listener_depth(void)
{
    return depth;
}
