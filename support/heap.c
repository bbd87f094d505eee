#include "support/heap.h"

#include <stdlib.h>

void *heap_allocate(size_t bytes)
{
    return calloc(1, bytes);
}
