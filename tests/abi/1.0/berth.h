/* Written by tools/record-abi. Define WITH_MPI or WITH_CUDA for what needs those. */
#ifndef BERTH_BASE_H
#define BERTH_BASE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define BERTH_VERSION_MAJOR 1
#define BERTH_VERSION_MINOR 0
#define BERTH_VERSION_PATCH 0
#ifdef __cplusplus
#define BERTH_API extern "C" __attribute__((visibility("default")))
#define BERTH_ZERO \
    {              \
    }
#define BERTH_ENUM : unsigned
#else
#define BERTH_API __attribute__((visibility("default")))
#define BERTH_ZERO
#define BERTH_ENUM
#endif
typedef enum berth_status BERTH_ENUM {
    BERTH_OK = 0,
    BERTH_NOT_READY = 1,
    BERTH_ERROR_INVALID = 2,
    BERTH_ERROR_OUT_OF_MEMORY = 3,
    BERTH_ERROR_NO_DEVICE = 4,
    BERTH_ERROR_UNSUPPORTED = 5,
    BERTH_ERROR_UNINITIALIZED = 6,
    BERTH_ERROR_DEADLOCK = 7,
    BERTH_ERROR_TASK = 8,
    BERTH_ERROR_CANCELLED = 9,
    BERTH_ERROR_DRIVER = 10,
    BERTH_ERROR_DEVICE_FAULT = 11,
    BERTH_ERROR_CHECK = 12,
    BERTH_ERROR_IO = 13,
    BERTH_ERROR_INTERRUPTED = 14,
    BERTH_ERROR_DIVERGED = 15,
    BERTH_ERROR_NETWORK = 16
} berth_status;
typedef enum berth_switch BERTH_ENUM {
    BERTH_DEFAULT = 0,
    BERTH_ON = 1,
    BERTH_OFF = 2
} berth_switch;
typedef struct CUstream_st *berth_stream;
BERTH_API const char *berth_version(void);
BERTH_API const char *berth_status_name(berth_status status);
BERTH_API const char *berth_last_error(void);
#endif
#ifndef BERTH_MACHINE_H
#define BERTH_MACHINE_H
typedef struct berth_machine berth_machine;
typedef struct berth_link_speed {
    int32_t from, to;
    double bytes_per_second;
} berth_link_speed;
typedef struct berth_machine_desc {
    const char *driver BERTH_ZERO;
    const char *sim_machine BERTH_ZERO;
    uint64_t sim_seed BERTH_ZERO;
    berth_switch sim_threads BERTH_ZERO;
    uint32_t reserved BERTH_ZERO;
    uint64_t device_split BERTH_ZERO;
    uint64_t domains BERTH_ZERO;
    const berth_link_speed *links BERTH_ZERO;
    uint64_t link_count BERTH_ZERO;
    berth_switch sim_timing_only BERTH_ZERO;
    uint32_t reserved_too BERTH_ZERO;
    uint64_t sim_link BERTH_ZERO;
    uint64_t sim_link_both BERTH_ZERO;
} berth_machine_desc;
typedef struct berth_machine_info {
    const char *driver;
    const char *no_device;
    int32_t devices;
    int32_t cores;
    int32_t numa_nodes;
    int32_t device_split;
    int64_t timing_only;
} berth_machine_info;
BERTH_API berth_status berth_machine_create_sized(const berth_machine_desc *desc, size_t desc_size,
                                                  berth_machine **machine);
BERTH_API berth_status berth_machine_query_sized(berth_machine *machine, berth_machine_info *info,
                                                 size_t info_size);
static inline berth_status berth_machine_create(const berth_machine_desc *desc,
                                                berth_machine **machine)
{
    return berth_machine_create_sized(desc, sizeof *desc, machine);
}
BERTH_API berth_status berth_machine_destroy(berth_machine *machine);
static inline berth_status berth_machine_query(berth_machine *machine, berth_machine_info *info)
{
    return berth_machine_query_sized(machine, info, sizeof *info);
}
BERTH_API berth_status berth_machine_peer_access(berth_machine *machine, int device, int peer,
                                                 bool *possible);
BERTH_API berth_status berth_machine_granularity(berth_machine *machine, uint64_t *bytes);
BERTH_API double berth_machine_now(berth_machine *machine);
#endif
#ifndef BERTH_PLACE_H
#define BERTH_PLACE_H
typedef enum berth_place_kind BERTH_ENUM {
    BERTH_PLACE_AFFINE = 0,
    BERTH_PLACE_AUTO = 1,
    BERTH_PLACE_HOST = 2,
    BERTH_PLACE_MANAGED = 3,
    BERTH_PLACE_DEVICE = 4,
    BERTH_PLACE_GREEN = 5,
    BERTH_PLACE_CUDA_CONTEXT = 6,
    BERTH_PLACE_DOMAIN = 7,
    BERTH_PLACE_COMPOSITE = 8,
    BERTH_PLACE_REPLICATED = 9,
    BERTH_PLACE_DEFERRED = 10,
    BERTH_PLACE_USER = 11,
    BERTH_PLACE_INVALID = 12
} berth_place_kind;
typedef struct berth_place {
    berth_place_kind kind;
    int32_t device;
    const void *detail;
} berth_place;
static inline berth_place berth_place_invalid(void)
{
    berth_place place = {BERTH_PLACE_INVALID, 0, NULL};
    return place;
}
static inline berth_place berth_place_affine(void)
{
    berth_place place = {BERTH_PLACE_AFFINE, 0, NULL};
    return place;
}
static inline berth_place berth_place_auto(void)
{
    berth_place place = {BERTH_PLACE_AUTO, 0, NULL};
    return place;
}
static inline berth_place berth_place_host(void)
{
    berth_place place = {BERTH_PLACE_HOST, 0, NULL};
    return place;
}
static inline berth_place berth_place_host_node(uint32_t node)
{
    berth_place place = {BERTH_PLACE_HOST, 0, (const void *)((uintptr_t)node + 1)};
    return place;
}
static inline berth_place berth_place_managed(void)
{
    berth_place place = {BERTH_PLACE_MANAGED, 0, NULL};
    return place;
}
static inline berth_place berth_place_device(int device)
{
    berth_place place = {BERTH_PLACE_DEVICE, device, NULL};
    return place;
}
static inline berth_place berth_place_domain(int device, uint32_t domain)
{
    berth_place place = {BERTH_PLACE_DOMAIN, device, (const void *)(uintptr_t)domain};
    return place;
}
static inline berth_place berth_place_deferred(void)
{
    berth_place place = {BERTH_PLACE_DEFERRED, 0, NULL};
    return place;
}
typedef enum berth_exec_kind BERTH_ENUM {
    BERTH_EXEC_AUTO = 0,
    BERTH_EXEC_HOST = 1,
    BERTH_EXEC_DEVICE = 2,
    BERTH_EXEC_STREAM = 3,
    BERTH_EXEC_GREEN = 4,
    BERTH_EXEC_CUDA_CONTEXT = 5,
    BERTH_EXEC_DOMAIN = 6,
    BERTH_EXEC_GRID = 7
} berth_exec_kind;
typedef struct berth_exec {
    berth_exec_kind kind;
    int32_t device;
    void *detail;
} berth_exec;
static inline berth_exec berth_exec_auto(void)
{
    berth_exec exec = {BERTH_EXEC_AUTO, 0, NULL};
    return exec;
}
static inline berth_exec berth_exec_host(void)
{
    berth_exec exec = {BERTH_EXEC_HOST, 0, NULL};
    return exec;
}
static inline berth_exec berth_exec_host_node(uint32_t node)
{
    berth_exec exec = {BERTH_EXEC_HOST, 0, (void *)((uintptr_t)node + 1)};
    return exec;
}
static inline berth_exec berth_exec_device(int device)
{
    berth_exec exec = {BERTH_EXEC_DEVICE, device, NULL};
    return exec;
}
static inline berth_exec berth_exec_domain(int device, uint32_t domain)
{
    berth_exec exec = {BERTH_EXEC_DOMAIN, device, (void *)(uintptr_t)domain};
    return exec;
}
static inline berth_exec berth_exec_stream(berth_stream stream)
{
    berth_exec exec = {BERTH_EXEC_STREAM, 0, stream};
    return exec;
}
#endif
#ifndef BERTH_RESOURCE_H
#define BERTH_RESOURCE_H
typedef struct berth_resource berth_resource;
BERTH_API berth_status berth_place_resource(berth_machine *machine, berth_place place,
                                            berth_resource **resource);
BERTH_API berth_status berth_resource_pageable(berth_machine *machine, berth_resource **resource);
BERTH_API berth_resource *berth_resource_retain(berth_resource *resource);
BERTH_API void berth_resource_release(berth_resource *resource);
typedef enum berth_capability BERTH_ENUM {
    BERTH_RESOURCE_ORDERED = 1,
    BERTH_RESOURCE_HOST_ACCESSIBLE = 2,
    BERTH_RESOURCE_DEVICE_ACCESSIBLE = 4,
    BERTH_RESOURCE_PINNED = 8
} berth_capability;
typedef struct berth_resource_info {
    const char *name;
    berth_machine *machine;
    berth_place place;
    uint64_t alignment;
    uint64_t capabilities;
} berth_resource_info;
BERTH_API berth_status berth_resource_query_sized(const berth_resource *resource,
                                                  berth_resource_info *info, size_t info_size);
static inline berth_status berth_resource_query(const berth_resource *resource,
                                                berth_resource_info *info)
{
    return berth_resource_query_sized(resource, info, sizeof *info);
}
BERTH_API bool berth_resource_has(const berth_resource *resource, uint64_t capabilities);
BERTH_API berth_status berth_resource_allocate(berth_resource *resource, uint64_t bytes,
                                               uint64_t alignment, void **address);
BERTH_API berth_status berth_resource_deallocate(berth_resource *resource, void *address,
                                                 uint64_t bytes, uint64_t alignment);
BERTH_API berth_status berth_resource_allocate_async(berth_resource *resource, uint64_t bytes,
                                                     uint64_t alignment, berth_stream stream,
                                                     void **address);
BERTH_API berth_status berth_resource_deallocate_async(berth_resource *resource, void *address,
                                                       uint64_t bytes, uint64_t alignment,
                                                       berth_stream stream);
typedef struct berth_resource_desc {
    berth_machine *machine BERTH_ZERO;
    const char *name BERTH_ZERO;
    berth_place place BERTH_ZERO;
    uint64_t capabilities BERTH_ZERO;
    uint64_t alignment BERTH_ZERO;
    uint64_t most_alignment BERTH_ZERO;
    void *user BERTH_ZERO;
    berth_status (*allocate)(void *user, uint64_t bytes, uint64_t alignment,
                             void **address) BERTH_ZERO;
    berth_status (*deallocate)(void *user, void *address, uint64_t bytes,
                               uint64_t alignment) BERTH_ZERO;
    berth_status (*allocate_async)(void *user, uint64_t bytes, uint64_t alignment,
                                   berth_stream stream, void **address) BERTH_ZERO;
    berth_status (*deallocate_async)(void *user, void *address, uint64_t bytes, uint64_t alignment,
                                     berth_stream stream) BERTH_ZERO;
    void (*destroy)(void *user) BERTH_ZERO;
} berth_resource_desc;
BERTH_API berth_status berth_resource_create_sized(const berth_resource_desc *desc,
                                                   size_t desc_size, berth_resource **resource);
static inline berth_status berth_resource_create(const berth_resource_desc *desc,
                                                 berth_resource **resource)
{
    return berth_resource_create_sized(desc, sizeof *desc, resource);
}
BERTH_API berth_status berth_resource_create_ordered(berth_resource *upstream,
                                                     berth_resource **resource);
BERTH_API berth_status berth_resource_create_device(berth_machine *machine, int device,
                                                    berth_resource **resource);
typedef struct berth_pinned_desc {
    berth_machine *machine BERTH_ZERO;
    berth_switch portable BERTH_ZERO;
    berth_switch mapped BERTH_ZERO;
    berth_switch write_combined BERTH_ZERO;
    berth_switch bind_to_node BERTH_ZERO;
    uint64_t node BERTH_ZERO;
} berth_pinned_desc;
BERTH_API berth_status berth_resource_create_pinned_sized(const berth_pinned_desc *desc,
                                                          size_t desc_size,
                                                          berth_resource **resource);
static inline berth_status berth_resource_create_pinned(const berth_pinned_desc *desc,
                                                        berth_resource **resource)
{
    return berth_resource_create_pinned_sized(desc, sizeof *desc, resource);
}
typedef struct berth_hooks_desc {
    berth_resource *upstream BERTH_ZERO;
    void *user BERTH_ZERO;
    berth_status (*on_allocate)(void *user, void *address, uint64_t bytes) BERTH_ZERO;
    void (*on_free)(void *user, void *address, uint64_t bytes) BERTH_ZERO;
    void (*destroy)(void *user) BERTH_ZERO;
} berth_hooks_desc;
BERTH_API berth_status berth_resource_create_hooked_sized(const berth_hooks_desc *desc,
                                                          size_t desc_size,
                                                          berth_resource **resource);
static inline berth_status berth_resource_create_hooked(const berth_hooks_desc *desc,
                                                        berth_resource **resource)
{
    return berth_resource_create_hooked_sized(desc, sizeof *desc, resource);
}
#endif
#ifndef BERTH_FOREIGN_CONTEXT_H
#define BERTH_FOREIGN_CONTEXT_H
typedef struct CUctx_st *berth_cuda_context;
BERTH_API berth_status berth_resource_create_in_cuda_context(berth_machine *machine,
                                                             berth_cuda_context cuda_context,
                                                             berth_place_kind kind,
                                                             berth_resource **resource);
#endif
#ifndef BERTH_ARRAY_H
#define BERTH_ARRAY_H
typedef struct berth_array berth_array;
typedef struct CUarray_st *berth_cuda_array;
typedef enum berth_array_format BERTH_ENUM {
    BERTH_ARRAY_UINT8 = 0,
    BERTH_ARRAY_UINT16 = 1,
    BERTH_ARRAY_UINT32 = 2,
    BERTH_ARRAY_INT8 = 3,
    BERTH_ARRAY_INT16 = 4,
    BERTH_ARRAY_INT32 = 5,
    BERTH_ARRAY_FLOAT16 = 6,
    BERTH_ARRAY_FLOAT32 = 7
} berth_array_format;
typedef struct berth_array_desc {
    berth_machine *machine BERTH_ZERO;
    berth_cuda_context cuda_context BERTH_ZERO;
    int32_t device BERTH_ZERO;
    berth_array_format format BERTH_ZERO;
    uint32_t channels BERTH_ZERO;
    berth_switch surface BERTH_ZERO;
    uint64_t width BERTH_ZERO;
    uint64_t height BERTH_ZERO;
    uint64_t depth BERTH_ZERO;
} berth_array_desc;
typedef struct berth_array_info {
    berth_cuda_array cuda_array;
    berth_cuda_context cuda_context;
    int32_t device;
    berth_array_format format;
    uint32_t channels;
    uint32_t element_size;
    uint64_t width, height, depth;
    uint64_t bytes;
} berth_array_info;
BERTH_API berth_status berth_array_create_sized(const berth_array_desc *desc, size_t desc_size,
                                                berth_array **array);
BERTH_API berth_status berth_array_query_sized(const berth_array *array, berth_array_info *info,
                                               size_t info_size);
static inline berth_status berth_array_create(const berth_array_desc *desc, berth_array **array)
{
    return berth_array_create_sized(desc, sizeof *desc, array);
}
BERTH_API berth_status berth_array_wrap(berth_machine *machine, berth_cuda_context cuda_context,
                                        berth_cuda_array cuda_array, berth_array **array);
static inline berth_status berth_array_query(const berth_array *array, berth_array_info *info)
{
    return berth_array_query_sized(array, info, sizeof *info);
}
BERTH_API berth_status berth_array_destroy(berth_array *array);
#endif
#ifndef BERTH_ASSIGNMENT_H
#define BERTH_ASSIGNMENT_H
typedef struct berth_device_list {
    const int *devices BERTH_ZERO;
    uint32_t count BERTH_ZERO;
    int32_t default_device BERTH_ZERO;
} berth_device_list;
typedef enum berth_list_verdict BERTH_ENUM {
    BERTH_LIST_VALID = 0,
    BERTH_LIST_MALFORMED = 1,
    BERTH_LIST_NO_DEVICE = 2,
    BERTH_LIST_BAD_DEFAULT = 3,
    BERTH_LIST_BAD_ENTRY = 4
} berth_list_verdict;
typedef enum berth_role BERTH_ENUM {
    BERTH_ROLE_DATA = 0,
    BERTH_ROLE_TABLE = 1,
    BERTH_ROLE_OTHER = 2
} berth_role;
typedef struct berth_roles {
    berth_place data BERTH_ZERO;
    berth_place table BERTH_ZERO;
    berth_place other BERTH_ZERO;
} berth_roles;
BERTH_API berth_list_verdict berth_device_list_check_sized(berth_machine *machine,
                                                           const berth_device_list *list,
                                                           size_t list_size);
BERTH_API berth_status berth_device_list_deal_sized(berth_machine *machine,
                                                    const berth_device_list *list, size_t list_size,
                                                    uint64_t ordinal, int *device);
BERTH_API berth_status berth_role_place_sized(berth_machine *machine, const berth_roles *roles,
                                              size_t roles_size, berth_role role, int device,
                                              berth_place *place);
BERTH_API berth_status berth_role_resource_sized(berth_machine *machine, const berth_roles *roles,
                                                 size_t roles_size, berth_role role, int device,
                                                 berth_resource **resource);
static inline berth_list_verdict berth_device_list_check(berth_machine *machine,
                                                         const berth_device_list *list)
{
    return berth_device_list_check_sized(machine, list, sizeof *list);
}
static inline berth_status berth_device_list_deal(berth_machine *machine,
                                                  const berth_device_list *list, uint64_t ordinal,
                                                  int *device)
{
    return berth_device_list_deal_sized(machine, list, sizeof *list, ordinal, device);
}
BERTH_API berth_status berth_device_bind(berth_machine *machine, int device);
BERTH_API berth_status berth_device_unbind(berth_machine *machine);
static inline berth_status berth_role_place(berth_machine *machine, const berth_roles *roles,
                                            berth_role role, int device, berth_place *place)
{
    return berth_role_place_sized(machine, roles, sizeof *roles, role, device, place);
}
static inline berth_status berth_role_resource(berth_machine *machine, const berth_roles *roles,
                                               berth_role role, int device,
                                               berth_resource **resource)
{
    return berth_role_resource_sized(machine, roles, sizeof *roles, role, device, resource);
}
#endif
#ifndef BERTH_BODY_H
#define BERTH_BODY_H
typedef struct berth_task berth_task;
BERTH_API void *berth_task_data(const berth_task *task, size_t dep);
BERTH_API uint64_t berth_task_extent(const berth_task *task, size_t dep, unsigned axis);
BERTH_API uint64_t berth_task_stride(const berth_task *task, size_t dep, unsigned axis);
BERTH_API uint64_t berth_task_length(const berth_task *task, size_t dep);
BERTH_API berth_status berth_task_set_length(berth_task *task, size_t dep, uint64_t length);
BERTH_API const void *berth_task_args(const berth_task *task);
BERTH_API void *berth_task_scratch(const berth_task *task);
BERTH_API int berth_task_device(const berth_task *task);
BERTH_API berth_stream berth_task_stream(const berth_task *task);
BERTH_API int *berth_task_status_word(const berth_task *task);
BERTH_API berth_status berth_task_fail(berth_task *task, const char *format, ...)
    __attribute__((__format__(__printf__, 2, 3)));
typedef struct berth_state_kind {
    berth_status (*create)(berth_task *task, void *user, void **state);
    void (*destroy)(void *state);
    void *user;
} berth_state_kind;
BERTH_API berth_status berth_task_state(berth_task *task, const berth_state_kind *kind,
                                        void **state);
#endif
#ifndef BERTH_VIEW_H
#define BERTH_VIEW_H
typedef struct berth_view {
    void *address;
    uint64_t bytes;
} berth_view;
typedef struct berth_const_view {
    const void *address;
    uint64_t bytes;
} berth_const_view;
static inline berth_view berth_view_of(void *address, uint64_t bytes)
{
    berth_view view = {address, bytes};
    return view;
}
static inline berth_const_view berth_const_view_of(const void *address, uint64_t bytes)
{
    berth_const_view view = {address, bytes};
    return view;
}
static inline berth_const_view berth_view_const(berth_view view)
{
    return berth_const_view_of(view.address, view.bytes);
}
#define BERTH_VIEW(object) berth_view_of(&(object), sizeof(object))
#define BERTH_CONST_VIEW(object) berth_const_view_of(&(object), sizeof(object))
BERTH_API berth_status berth_view_slice(berth_view view, uint64_t offset, uint64_t bytes,
                                        berth_view *slice);
BERTH_API berth_status berth_const_view_slice(berth_const_view view, uint64_t offset,
                                              uint64_t bytes, berth_const_view *slice);
typedef enum berth_advice BERTH_ENUM {
    BERTH_ADVISE_READ_MOSTLY = 1,
    BERTH_ADVISE_NOT_READ_MOSTLY = 2,
    BERTH_ADVISE_PREFER = 3,
    BERTH_ADVISE_NO_PREFERENCE = 4,
    BERTH_ADVISE_ACCESSED_BY = 5,
    BERTH_ADVISE_NOT_ACCESSED_BY = 6
} berth_advice;
BERTH_API berth_status berth_view_advise(berth_machine *machine, berth_const_view view,
                                         berth_advice advice, berth_place place);
BERTH_API berth_status berth_view_prefetch(berth_machine *machine, berth_const_view view,
                                           berth_place place);
BERTH_API berth_status berth_view_prefetch_async(berth_machine *machine, berth_const_view view,
                                                 berth_place place, berth_stream stream);
#endif
#ifndef BERTH_BUFFER_H
#define BERTH_BUFFER_H
typedef struct berth_buffer {
    void *address BERTH_ZERO;
    uint64_t bytes BERTH_ZERO;
    uint64_t capacity BERTH_ZERO;
    uint64_t element_size BERTH_ZERO;
    berth_resource *resource BERTH_ZERO;
    berth_stream stream BERTH_ZERO;
    berth_place preferred BERTH_ZERO;
} berth_buffer;
static inline uint64_t berth_buffer_count(const berth_buffer *buffer)
{
    return buffer->bytes ? buffer->bytes / buffer->element_size : 0;
}
static inline berth_view berth_buffer_view(const berth_buffer *buffer)
{
    return berth_view_of(buffer->address, buffer->bytes);
}
static inline berth_const_view berth_buffer_const_view(const berth_buffer *buffer)
{
    return berth_const_view_of(buffer->address, buffer->bytes);
}
BERTH_API berth_status berth_buffer_create(berth_resource *resource, uint64_t count,
                                           uint64_t element_size, berth_buffer *buffer);
BERTH_API berth_status berth_buffer_create_on(berth_resource *resource, uint64_t count,
                                              uint64_t element_size, berth_stream stream,
                                              berth_buffer *buffer);
typedef struct berth_managed_desc {
    berth_machine *machine BERTH_ZERO;
    uint64_t count BERTH_ZERO;
    uint64_t element_size BERTH_ZERO;
    uint64_t capacity BERTH_ZERO;
    berth_place preferred BERTH_ZERO;
    berth_switch prefetch BERTH_ZERO;
    uint32_t reserved BERTH_ZERO;
    berth_stream stream BERTH_ZERO;
} berth_managed_desc;
BERTH_API berth_status berth_buffer_create_managed_sized(const berth_managed_desc *desc,
                                                         size_t desc_size, berth_buffer *buffer);
static inline berth_status berth_buffer_create_managed(const berth_managed_desc *desc,
                                                       berth_buffer *buffer)
{
    return berth_buffer_create_managed_sized(desc, sizeof *desc, buffer);
}
BERTH_API berth_status berth_buffer_destroy(berth_buffer *buffer);
BERTH_API berth_status berth_buffer_reset(berth_buffer *buffer);
BERTH_API berth_status berth_buffer_reset_on(berth_buffer *buffer, berth_stream stream);
BERTH_API berth_status berth_buffer_set_stream(berth_buffer *buffer, berth_stream stream);
BERTH_API berth_status berth_buffer_resize(berth_buffer *buffer, uint64_t count);
BERTH_API berth_status berth_buffer_resize_on(berth_buffer *buffer, uint64_t count,
                                              berth_stream stream);
BERTH_API berth_status berth_buffer_reserve_discard(berth_buffer *buffer, uint64_t count,
                                                    berth_stream stream);
BERTH_API berth_status berth_buffer_move(berth_buffer *to, berth_buffer *from);
static inline void berth_buffer_swap(berth_buffer *a, berth_buffer *b)
{
    berth_buffer held = *a;
    *a = *b;
    *b = held;
}
typedef enum berth_clone_wait BERTH_ENUM {
    BERTH_CLONE_WAIT_IF_HOST = 0,
    BERTH_CLONE_NO_WAIT = 1,
    BERTH_CLONE_WAIT = 2
} berth_clone_wait;
BERTH_API berth_status berth_buffer_clone_on(const berth_buffer *source, berth_resource *resource,
                                             berth_stream stream, berth_clone_wait wait,
                                             berth_buffer *clone);
BERTH_API berth_status berth_buffer_clone(const berth_buffer *source, berth_resource *resource,
                                          berth_buffer *clone);
#endif
#ifndef BERTH_GRID_H
#define BERTH_GRID_H
#define BERTH_GRID_AXES 4
#define BERTH_MAX_MEMBERS 4096
typedef struct berth_grid_shape {
    uint32_t rank;
    uint32_t extent[BERTH_GRID_AXES];
} berth_grid_shape;
BERTH_API berth_status berth_grid_create(berth_machine *machine, const berth_exec *members,
                                         uint64_t count, const berth_grid_shape *shape,
                                         berth_exec *grid);
BERTH_API berth_status berth_grid_of_devices(berth_machine *machine, const int *devices,
                                             uint64_t count, berth_exec *grid);
BERTH_API uint32_t berth_grid_size(berth_exec grid);
BERTH_API berth_grid_shape berth_grid_shape_of(berth_exec grid);
BERTH_API berth_status berth_grid_member(berth_exec grid, uint32_t index, berth_exec *member);
BERTH_API berth_status berth_grid_reshape(berth_exec grid, berth_grid_shape shape,
                                          berth_exec *reshaped);
BERTH_API berth_status berth_grid_collapse(berth_exec grid, uint32_t first, uint32_t last,
                                           berth_exec *collapsed);
BERTH_API berth_status berth_grid_stride(berth_exec grid, const uint32_t *stride,
                                         const uint32_t *offset, berth_exec *part);
BERTH_API berth_status berth_grid_tile(berth_exec grid, const uint32_t *extent,
                                       const uint32_t *position, berth_exec *part);
typedef enum berth_scope BERTH_ENUM {
    BERTH_SCOPE_DEVICE = 0,
    BERTH_SCOPE_DOMAIN = 1,
    BERTH_SCOPE_GREEN = 2,
    BERTH_SCOPE_STREAM = 3
} berth_scope;
BERTH_API berth_status berth_exec_split(berth_machine *machine, berth_exec exec, berth_scope scope,
                                        uint32_t amount, berth_exec *parts);
#endif
#ifndef BERTH_SHAPE_H
#define BERTH_SHAPE_H
#define BERTH_MAX_RANK 8
typedef struct berth_dtype {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} berth_dtype;
typedef struct berth_shape {
    uint64_t element_size;
    uint32_t rank;
    berth_dtype dtype;
    uint64_t extent[BERTH_MAX_RANK];
    uint64_t stride[BERTH_MAX_RANK];
} berth_shape;
typedef struct berth_box {
    uint64_t rank BERTH_ZERO;
    uint64_t origin[BERTH_MAX_RANK] BERTH_ZERO;
    uint64_t extent[BERTH_MAX_RANK] BERTH_ZERO;
} berth_box;
static inline berth_shape berth_shape_packed(uint64_t element_size, size_t rank,
                                             const uint64_t *extents)
{
    berth_shape shape = {element_size, (uint32_t)rank, {0, 0, 0}, {0}, {0}};
    for (size_t axis = 0; axis < rank && axis < BERTH_MAX_RANK; axis++)
        shape.extent[axis] = extents[axis];
    return shape;
}
static inline berth_shape berth_shape_matrix(uint64_t element_size, uint64_t rows, uint64_t columns,
                                             uint64_t leading)
{
    berth_shape shape = {element_size, 2, {0, 0, 0}, {rows, columns}, {1, leading}};
    return shape;
}
#ifdef __cplusplus
extern "C++" template <typename... Extents>
inline berth_shape berth_detail_shape_of(uint64_t element_size, Extents... extents)
{
    const uint64_t list[] = {static_cast<uint64_t>(extents)...};
    return berth_shape_packed(element_size, sizeof...(Extents), list);
}
#define BERTH_SHAPE(type, ...) berth_detail_shape_of(sizeof(type), __VA_ARGS__)
#else
#define BERTH_SHAPE(type, ...)                                                             \
    berth_shape_packed(sizeof(type), sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), \
                       (const uint64_t[]){__VA_ARGS__})
#endif
#endif
#ifndef BERTH_PARTITION_H
#define BERTH_PARTITION_H
typedef enum berth_rule BERTH_ENUM {
    BERTH_WHOLE = 0,
    BERTH_BLOCKED = 1,
    BERTH_CYCLIC = 2,
    BERTH_TILED = 3
} berth_rule;
typedef struct berth_axis_rule {
    berth_rule rule BERTH_ZERO;
    uint32_t grid_axis BERTH_ZERO;
    uint64_t tile BERTH_ZERO;
} berth_axis_rule;
typedef struct berth_partition {
    berth_axis_rule axis[BERTH_MAX_RANK] BERTH_ZERO;
    uint32_t (*owner)(void *user, const uint64_t *coordinates, const berth_shape *shape,
                      const berth_grid_shape *grid) BERTH_ZERO;
    void *user BERTH_ZERO;
} berth_partition;
typedef struct berth_range {
    uint64_t begin, end, run, step;
} berth_range;
typedef struct berth_share {
    berth_range axis[BERTH_MAX_RANK];
} berth_share;
static inline uint64_t berth_range_next(berth_range range, uint64_t coordinate)
{
    bool ends_run = (coordinate - range.begin) % range.step == range.run - 1;
    uint64_t ahead = ends_run ? range.step - range.run + 1 : 1;
    return ahead < range.end - coordinate ? coordinate + ahead : range.end;
}
BERTH_API uint64_t berth_range_count(berth_range range);
BERTH_API berth_status berth_partition_owner(const berth_partition *partition, berth_shape shape,
                                             berth_grid_shape grid, const uint64_t *coordinates,
                                             uint32_t *member);
BERTH_API berth_status berth_partition_share(const berth_partition *partition, berth_shape shape,
                                             berth_grid_shape grid, uint32_t member,
                                             berth_share *share);
#endif
#ifndef BERTH_COMPOSITE_H
#define BERTH_COMPOSITE_H
BERTH_API berth_status berth_place_composite(berth_machine *machine, berth_exec grid,
                                             const berth_partition *partition, berth_place *place);
BERTH_API berth_status berth_place_partition(berth_place composite, berth_partition *partition);
typedef struct berth_plan berth_plan;
typedef struct berth_plan_info {
    uint64_t block_bytes;
    uint64_t blocks;
    uint64_t allocations;
    uint64_t misplaced_bytes;
} berth_plan_info;
BERTH_API berth_status berth_plan_create(const berth_partition *partition, berth_shape shape,
                                         berth_grid_shape grid, uint64_t block_bytes,
                                         berth_plan **plan);
BERTH_API berth_status berth_plan_create_at(berth_place composite, berth_shape shape,
                                            berth_plan **plan);
BERTH_API void berth_plan_destroy(berth_plan *plan);
BERTH_API berth_status berth_plan_query_sized(const berth_plan *plan, berth_plan_info *info,
                                              size_t info_size);
static inline berth_status berth_plan_query(const berth_plan *plan, berth_plan_info *info)
{
    return berth_plan_query_sized(plan, info, sizeof *info);
}
BERTH_API berth_status berth_plan_owner(const berth_plan *plan, uint64_t block, uint32_t *member);
#endif
#ifndef BERTH_CONTEXT_H
#define BERTH_CONTEXT_H
typedef struct berth_context berth_context;
typedef struct berth_context_desc {
    berth_machine *machine BERTH_ZERO;
    const int *devices BERTH_ZERO;
    uint64_t device_count BERTH_ZERO;
    uint64_t device_budget BERTH_ZERO;
    uint64_t window BERTH_ZERO;
    uint64_t workers BERTH_ZERO;
    uint64_t streams BERTH_ZERO;
    uint64_t pin_cap BERTH_ZERO;
    berth_resource *const *resources BERTH_ZERO;
    uint64_t resource_count BERTH_ZERO;
    berth_switch auto_replay BERTH_ZERO;
    berth_switch summary BERTH_ZERO;
    const char *trace BERTH_ZERO;
    const char *dot BERTH_ZERO;
    uint64_t copy_budget BERTH_ZERO;
    uint64_t launchers BERTH_ZERO;
} berth_context_desc;
typedef struct berth_counters {
    uint64_t tasks_submitted;
    uint64_t tasks_on_host;
    uint64_t tasks_on_device;
    uint64_t tasks_failed;
    uint64_t tasks_skipped;
    uint64_t copies;
    uint64_t bytes_up;
    uint64_t bytes_down;
    uint64_t bytes_peer;
    uint64_t bytes_host;
    uint64_t allocations;
    uint64_t evictions;
    uint64_t stream_waits;
    uint64_t events;
    uint64_t devices_used;
    uint64_t device_bytes;
    uint64_t peak_device_bytes;
    uint64_t registered_bytes;
    uint64_t bytes_local;
    uint64_t tasks_replayed;
    uint64_t tasks_in_graphs;
    uint64_t graph_launches;
    uint64_t graphs_built;
    uint64_t graph_updates;
    uint64_t graph_tasks;
    uint64_t tasks_foreign;
    uint64_t bytes_sent;
    uint64_t bytes_received;
} berth_counters;
BERTH_API berth_status berth_context_create_sized(const berth_context_desc *desc, size_t desc_size,
                                                  berth_context **context);
BERTH_API berth_status berth_context_counters_sized(berth_context *context,
                                                    berth_counters *counters, size_t counters_size);
static inline berth_status berth_context_create(const berth_context_desc *desc,
                                                berth_context **context)
{
    return berth_context_create_sized(desc, sizeof *desc, context);
}
BERTH_API berth_status berth_context_destroy(berth_context *context);
BERTH_API berth_status berth_context_wait(berth_context *context);
BERTH_API berth_status berth_context_after(berth_context *context, berth_stream stream);
BERTH_API berth_status berth_context_fence(berth_context *context, berth_stream stream);
BERTH_API berth_status berth_context_trim(berth_context *context);
static inline berth_status berth_context_counters(berth_context *context, berth_counters *counters)
{
    return berth_context_counters_sized(context, counters, sizeof *counters);
}
BERTH_API berth_status berth_context_link_bytes(berth_context *context, berth_place from,
                                                berth_place to, uint64_t *bytes);
#endif
#ifndef BERTH_COPY_H
#define BERTH_COPY_H
BERTH_API berth_status berth_copy(berth_machine *machine, berth_view to, berth_const_view from);
BERTH_API berth_status berth_copy_async(berth_machine *machine, berth_view to,
                                        berth_const_view from, berth_stream stream);
#define BERTH_COPY_VALUE(machine, to, from) \
    berth_copy(machine, berth_view_of(to, sizeof *(to)), berth_const_view_of(from, sizeof *(from)))
#define BERTH_COPY_VALUE_ASYNC(machine, to, from, stream)      \
    berth_copy_async(machine, berth_view_of(to, sizeof *(to)), \
                     berth_const_view_of(from, sizeof *(from)), stream)
typedef struct berth_copy_target {
    berth_view view BERTH_ZERO;
    berth_array *array BERTH_ZERO;
    uint64_t pitch BERTH_ZERO;
    uint64_t slice_pitch BERTH_ZERO;
    uint64_t x BERTH_ZERO;
    uint64_t y BERTH_ZERO;
    uint64_t z BERTH_ZERO;
} berth_copy_target;
typedef struct berth_copy_source {
    berth_const_view view BERTH_ZERO;
    const berth_array *array BERTH_ZERO;
    uint64_t pitch BERTH_ZERO;
    uint64_t slice_pitch BERTH_ZERO;
    uint64_t x BERTH_ZERO;
    uint64_t y BERTH_ZERO;
    uint64_t z BERTH_ZERO;
} berth_copy_source;
typedef struct berth_copy_desc {
    berth_copy_target to BERTH_ZERO;
    berth_copy_source from BERTH_ZERO;
    uint64_t width BERTH_ZERO;
    uint64_t height BERTH_ZERO;
    uint64_t depth BERTH_ZERO;
    uint32_t element_size BERTH_ZERO;
    berth_switch whole_array BERTH_ZERO;
} berth_copy_desc;
BERTH_API berth_status berth_copy_box_sized(berth_machine *machine, const berth_copy_desc *desc,
                                            size_t desc_size);
BERTH_API berth_status berth_copy_box_async_sized(berth_machine *machine,
                                                  const berth_copy_desc *desc, size_t desc_size,
                                                  berth_stream stream);
static inline berth_status berth_copy_box(berth_machine *machine, const berth_copy_desc *desc)
{
    return berth_copy_box_sized(machine, desc, sizeof *desc);
}
static inline berth_status berth_copy_box_async(berth_machine *machine, const berth_copy_desc *desc,
                                                berth_stream stream)
{
    return berth_copy_box_async_sized(machine, desc, sizeof *desc, stream);
}
#endif
#ifndef BERTH_DATA_H
#define BERTH_DATA_H
typedef struct berth_data berth_data;
typedef struct berth_lease berth_lease;
typedef enum berth_mode BERTH_ENUM {
    BERTH_READ = 1,
    BERTH_WRITE = 2,
    BERTH_UPDATE = 3,
    BERTH_COMMUTE = 7,
    BERTH_REDUCE = 11
} berth_mode;
typedef struct berth_data_desc {
    const char *name BERTH_ZERO;
    berth_shape shape BERTH_ZERO;
    void *memory BERTH_ZERO;
    berth_switch read_only BERTH_ZERO;
    berth_switch write_back
        BERTH_ZERO;
    void (*release)(void *user) BERTH_ZERO;
    void *user BERTH_ZERO;
    berth_switch pin BERTH_ZERO;
    berth_switch has_length BERTH_ZERO;
    int32_t owner BERTH_ZERO;
    uint32_t reserved BERTH_ZERO;
} berth_data_desc;
BERTH_API berth_status berth_data_define_sized(berth_context *context, const berth_data_desc *desc,
                                               size_t desc_size, berth_data **data);
static inline berth_status berth_data_define(berth_context *context, const berth_data_desc *desc,
                                             berth_data **data)
{
    return berth_data_define_sized(context, desc, sizeof *desc, data);
}
BERTH_API berth_status berth_data_wrap(berth_context *context, void *memory, berth_shape shape,
                                       berth_data **data);
BERTH_API berth_status berth_data_create(berth_context *context, berth_shape shape,
                                         berth_data **data);
BERTH_API berth_status berth_data_adopt(berth_context *context, berth_buffer *buffer,
                                        berth_shape shape, berth_data **data);
BERTH_API berth_status berth_data_create_token(berth_context *context, berth_data **data);
BERTH_API berth_status berth_data_resize(berth_data **data, berth_shape shape);
BERTH_API void berth_data_destroy(berth_data *data);
BERTH_API berth_status berth_data_unwrap(berth_data *data);
BERTH_API berth_status berth_data_wait(berth_data *data);
BERTH_API berth_status berth_data_discard(berth_data *data);
BERTH_API berth_status berth_data_prefetch(berth_data *data, berth_place place);
BERTH_API berth_status berth_data_keep(berth_data *data, berth_place place, void **address);
BERTH_API berth_status berth_data_let_go(berth_data *data, berth_place place);
BERTH_API berth_status berth_data_translate(berth_data *data, const void *address,
                                            berth_place place, void **translated);
BERTH_API berth_status berth_data_acquire(berth_data *data, berth_place place, berth_mode mode,
                                          berth_lease **lease);
BERTH_API berth_status berth_data_acquire_on(berth_data *data, berth_place place, berth_mode mode,
                                             berth_stream stream, berth_lease **lease);
BERTH_API void *berth_lease_data(const berth_lease *lease);
BERTH_API uint64_t berth_lease_stride(const berth_lease *lease, unsigned axis);
BERTH_API uint64_t berth_lease_length(const berth_lease *lease);
BERTH_API berth_status berth_lease_set_length(berth_lease *lease, uint64_t length);
BERTH_API berth_status berth_lease_release(berth_lease *lease);
#endif
#ifndef BERTH_FILL_H
#define BERTH_FILL_H
BERTH_API berth_status berth_fill(berth_machine *machine, berth_view to, berth_const_view pattern);
BERTH_API berth_status berth_fill_async(berth_machine *machine, berth_view to,
                                        berth_const_view pattern, berth_stream stream);
static inline berth_status berth_zero(berth_machine *machine, berth_view to)
{
    return berth_fill(machine, to, berth_const_view_of("", 1));
}
static inline berth_status berth_zero_async(berth_machine *machine, berth_view to,
                                            berth_stream stream)
{
    return berth_fill_async(machine, to, berth_const_view_of("", 1), stream);
}
#endif
#ifndef BERTH_GREEN_H
#define BERTH_GREEN_H
BERTH_API berth_status berth_device_green_count(berth_machine *machine, int device, uint32_t sms,
                                                uint32_t *count);
BERTH_API berth_status berth_exec_green(berth_machine *machine, int device, uint32_t sms,
                                        uint32_t index, berth_exec *exec);
BERTH_API berth_status berth_place_green(berth_machine *machine, int device, uint32_t sms,
                                         uint32_t index, berth_place *place);
BERTH_API berth_status berth_device_domain_count(berth_machine *machine, int device,
                                                 uint32_t *count);
BERTH_API berth_status berth_exec_sm_count(berth_machine *machine, berth_exec exec, uint32_t *sms);
#endif
#ifndef BERTH_GROUP_H
#define BERTH_GROUP_H
typedef struct berth_group berth_group;
BERTH_API berth_status berth_group_create(berth_context *context, berth_group **group);
BERTH_API void berth_group_destroy(berth_group *group);
BERTH_API berth_status berth_group_wait(berth_group *group);
BERTH_API berth_status berth_group_wait_for(berth_group *group, double seconds);
BERTH_API berth_status berth_group_test(berth_group *group);
BERTH_API berth_status berth_group_cancel(berth_group *group);
#endif
#ifndef BERTH_INTERRUPTER_H
#define BERTH_INTERRUPTER_H
typedef bool berth_interrupter(void);
BERTH_API berth_interrupter *berth_thread_set_interrupter(berth_interrupter *interrupter);
#endif
#ifndef BERTH_LOG_H
#define BERTH_LOG_H
typedef enum berth_log_level BERTH_ENUM {
    BERTH_LOG_DEFAULT = 0,
    BERTH_LOG_OFF = 1,
    BERTH_LOG_ERROR = 2,
    BERTH_LOG_WARNING = 3,
    BERTH_LOG_INFO = 4,
    BERTH_LOG_DEBUG = 5
} berth_log_level;
typedef void (*berth_log_callback)(void *user, berth_log_level level, const char *message);
BERTH_API berth_status berth_log_set(berth_log_level level, berth_log_callback callback,
                                     void *user);
#endif
#ifndef BERTH_MEMBER_H
#define BERTH_MEMBER_H
typedef struct berth_reach {
    uint64_t halo[BERTH_MAX_RANK] BERTH_ZERO;
    uint64_t periodic BERTH_ZERO;
} berth_reach;
typedef struct berth_member {
    uint32_t index, count;
    uint32_t position[BERTH_GRID_AXES];
    uint32_t extent[BERTH_GRID_AXES];
    berth_share share;
} berth_member;
BERTH_API berth_member berth_task_member(const berth_task *task);
BERTH_API berth_share berth_task_share(const berth_task *task, size_t dep);
BERTH_API void *berth_task_communicator(const berth_task *task);
#endif
#ifndef BERTH_TASK_H
#define BERTH_TASK_H
typedef struct berth_kind {
    const char *name BERTH_ZERO;
    berth_status (*cuda)(berth_task *task) BERTH_ZERO;
    berth_status (*cpu)(berth_task *task) BERTH_ZERO;
    berth_switch status_word BERTH_ZERO;
    berth_switch collective BERTH_ZERO;
    berth_switch hybrid BERTH_ZERO;
    berth_switch replayable BERTH_ZERO;
} berth_kind;
typedef struct berth_kernel {
    const void *function BERTH_ZERO;
    uint32_t grid[3] BERTH_ZERO;
    uint32_t block[3] BERTH_ZERO;
    uint32_t shared_bytes BERTH_ZERO;
    berth_switch takes_member BERTH_ZERO;
} berth_kernel;
typedef struct berth_dep {
    berth_data *data;
    berth_mode mode;
    berth_switch halo;
    berth_place place;
    const berth_box *box;
    const berth_reach *reach;
} berth_dep;
typedef struct berth_cost {
    double flops BERTH_ZERO;
    double bytes BERTH_ZERO;
    double seconds BERTH_ZERO;
} berth_cost;
typedef struct berth_task_desc {
    const berth_kind *kind BERTH_ZERO;
    const berth_kernel *kernel BERTH_ZERO;
    berth_exec on BERTH_ZERO;
    const void *args BERTH_ZERO;
    uint64_t args_size BERTH_ZERO;
    const berth_dep *deps BERTH_ZERO;
    uint64_t dep_count BERTH_ZERO;
    uint64_t scratch_bytes BERTH_ZERO;
    berth_cost cost BERTH_ZERO;
    berth_group *group BERTH_ZERO;
    int32_t priority BERTH_ZERO;
    uint32_t rank_plus_one BERTH_ZERO;
    const berth_partition *partition BERTH_ZERO;
} berth_task_desc;
static inline berth_dep berth_read(berth_data *data)
{
    berth_dep dep = {data, BERTH_READ, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}
static inline berth_dep berth_write(berth_data *data)
{
    berth_dep dep = {data, BERTH_WRITE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}
static inline berth_dep berth_update(berth_data *data)
{
    berth_dep dep = {data, BERTH_UPDATE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}
static inline berth_dep berth_commute(berth_data *data)
{
    berth_dep dep = {data, BERTH_COMMUTE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}
static inline berth_dep berth_at(berth_dep dep, berth_place place)
{
    dep.place = place;
    return dep;
}
static inline berth_dep berth_within(berth_dep dep, const berth_box *box)
{
    dep.box = box;
    return dep;
}
static inline berth_dep berth_reaching(berth_dep dep, const berth_reach *reach)
{
    dep.reach = reach;
    return dep;
}
typedef struct berth_task_sizes {
    uint16_t desc, kind, kernel, dep;
} berth_task_sizes;
static inline berth_task_sizes berth_task_sizes_here(void)
{
    berth_task_sizes sizes = {sizeof(berth_task_desc), sizeof(berth_kind), sizeof(berth_kernel),
                              sizeof(berth_dep)};
    return sizes;
}
BERTH_API berth_status berth_task_submit_sized(berth_context *context, const berth_task_desc *desc,
                                               berth_task_sizes sizes);
BERTH_API berth_status berth_task_try_submit_sized(berth_context *context,
                                                   const berth_task_desc *desc,
                                                   berth_task_sizes sizes);
BERTH_API berth_status berth_task_begin_sized(berth_context *context, const berth_task_desc *desc,
                                              berth_task_sizes sizes, berth_task **task);
static inline berth_status berth_task_submit(berth_context *context, const berth_task_desc *desc)
{
    return berth_task_submit_sized(context, desc, berth_task_sizes_here());
}
static inline berth_status berth_task_try_submit(berth_context *context,
                                                 const berth_task_desc *desc)
{
    return berth_task_try_submit_sized(context, desc, berth_task_sizes_here());
}
static inline berth_status berth_task_begin(berth_context *context, const berth_task_desc *desc,
                                            berth_task **task)
{
    return berth_task_begin_sized(context, desc, berth_task_sizes_here(), task);
}
BERTH_API berth_status berth_task_end(berth_task *task, berth_status outcome);
BERTH_API berth_status berth_task_next(berth_task **task);
#ifdef __cplusplus
extern "C++" template <typename T> inline const void *berth_detail_args_of(const T *value)
{
    static_assert(__is_trivially_copyable(T), "a task's arguments are copied as bytes");
    return value;
}
extern "C++" template <typename T> inline const T *berth_detail_address_of(const T &value)
{
    return &value;
}
extern "C++" template <size_t Count>
inline const berth_dep *berth_detail_first_dep(const berth_dep (&deps)[Count])
{
    return deps;
}
extern "C++" template <size_t Count>
char (&berth_detail_char_per_dep(const berth_dep (&)[Count]))[Count];
#define BERTH_ARGS(value) .args = berth_detail_args_of(&(value)), .args_size = sizeof(value)
#define BERTH_TASK(...) berth_detail_address_of(berth_task_desc{__VA_ARGS__})
#define BERTH_DEPS(...)                            \
    .deps = berth_detail_first_dep({__VA_ARGS__}), \
    .dep_count = sizeof(berth_detail_char_per_dep({__VA_ARGS__}))
#else
#define BERTH_ARGS(value) .args = &(value), .args_size = sizeof(value)
#define BERTH_TASK(...) (&(const berth_task_desc){__VA_ARGS__})
#define BERTH_DEPS(...)                       \
    .deps = (const berth_dep[]){__VA_ARGS__}, \
    .dep_count = sizeof((berth_dep[]){__VA_ARGS__}) / sizeof(berth_dep)
#endif
#define BERTH_SUBMIT(context, ...) berth_task_submit(context, BERTH_TASK(__VA_ARGS__))
#define BERTH_TRY_SUBMIT(context, ...) berth_task_try_submit(context, BERTH_TASK(__VA_ARGS__))
#define BERTH_BEGIN(context, task, ...) berth_task_begin(context, BERTH_TASK(__VA_ARGS__), task)
#endif
#ifndef BERTH_OPERATIONS_H
#define BERTH_OPERATIONS_H
typedef struct berth_operation_desc {
    berth_exec on BERTH_ZERO;
    berth_group *group BERTH_ZERO;
    int32_t priority BERTH_ZERO;
    uint32_t reserved BERTH_ZERO;
} berth_operation_desc;
typedef struct berth_file berth_file;
typedef enum berth_file_mode BERTH_ENUM {
    BERTH_FILE_READ = 1,
    BERTH_FILE_CREATE = 2,
    BERTH_FILE_UPDATE = 3
} berth_file_mode;
BERTH_API berth_status berth_data_copy_sized(berth_data *to, berth_data *from,
                                             const berth_operation_desc *desc, size_t desc_size);
BERTH_API berth_status berth_data_copy_box_sized(berth_data *to, const berth_box *to_box,
                                                 berth_data *from, const berth_box *from_box,
                                                 const berth_operation_desc *desc,
                                                 size_t desc_size);
BERTH_API berth_status berth_data_fill_sized(berth_data *data, berth_const_view element,
                                             const berth_operation_desc *desc, size_t desc_size);
BERTH_API berth_status berth_file_read_sized(berth_file *file, uint64_t offset, uint64_t bytes,
                                             berth_data *to, const berth_operation_desc *desc,
                                             size_t desc_size);
BERTH_API berth_status berth_file_write_sized(berth_file *file, uint64_t offset, berth_data *from,
                                              const berth_operation_desc *desc, size_t desc_size);
static inline berth_status berth_data_copy(berth_data *to, berth_data *from,
                                           const berth_operation_desc *desc)
{
    return berth_data_copy_sized(to, from, desc, sizeof *desc);
}
static inline berth_status berth_data_copy_box(berth_data *to, const berth_box *to_box,
                                               berth_data *from, const berth_box *from_box,
                                               const berth_operation_desc *desc)
{
    return berth_data_copy_box_sized(to, to_box, from, from_box, desc, sizeof *desc);
}
static inline berth_status berth_data_fill(berth_data *data, berth_const_view element,
                                           const berth_operation_desc *desc)
{
    return berth_data_fill_sized(data, element, desc, sizeof *desc);
}
BERTH_API berth_status berth_file_open(berth_context *context, const char *path,
                                       berth_file_mode mode, berth_file **file);
BERTH_API void berth_file_close(berth_file *file);
BERTH_API uint64_t berth_file_bytes(const berth_file *file);
BERTH_API const char *berth_file_route(const berth_file *file);
static inline berth_status berth_file_read(berth_file *file, uint64_t offset, uint64_t bytes,
                                           berth_data *to, const berth_operation_desc *desc)
{
    return berth_file_read_sized(file, offset, bytes, to, desc, sizeof *desc);
}
static inline berth_status berth_file_write(berth_file *file, uint64_t offset, berth_data *from,
                                            const berth_operation_desc *desc)
{
    return berth_file_write_sized(file, offset, from, desc, sizeof *desc);
}
#endif
#ifndef BERTH_PLACE_ALGEBRA_H
#define BERTH_PLACE_ALGEBRA_H
#define BERTH_ORDINAL_HOST (-1)
#define BERTH_ORDINAL_MANAGED (-2)
static inline bool berth_place_is(berth_place place, berth_place_kind kind)
{
    return place.kind == kind;
}
static inline bool berth_exec_is(berth_exec exec, berth_exec_kind kind)
{
    return exec.kind == kind;
}
BERTH_API bool berth_place_is_resolved(berth_place place);
BERTH_API bool berth_place_is_stream_ordered(berth_place place);
BERTH_API int berth_place_compare(berth_place a, berth_place b);
BERTH_API int berth_exec_compare(berth_exec a, berth_exec b);
BERTH_API bool berth_place_equal(berth_place a, berth_place b);
BERTH_API bool berth_exec_equal(berth_exec a, berth_exec b);
BERTH_API uint64_t berth_place_hash(berth_place place);
BERTH_API uint64_t berth_exec_hash(berth_exec exec);
BERTH_API size_t berth_place_format(berth_place place, char *text, size_t size);
BERTH_API size_t berth_exec_format(berth_exec exec, char *text, size_t size);
BERTH_API berth_status berth_place_ordinal(berth_place place, int *ordinal);
BERTH_API berth_status berth_place_to_index(berth_place place, uint64_t *index);
BERTH_API berth_status berth_place_from_index(uint64_t index, berth_place *place);
BERTH_API berth_status berth_place_current_device(berth_machine *machine, berth_place *place);
BERTH_API berth_status berth_place_affine_exec(berth_place place, berth_exec *exec);
BERTH_API berth_status berth_exec_affine_place(berth_machine *machine, berth_exec exec,
                                               berth_place *place);
BERTH_API berth_status berth_place_stream(berth_machine *machine, berth_place place,
                                          berth_stream *stream);
#endif
#ifndef BERTH_PLACE_MEMORY_H
#define BERTH_PLACE_MEMORY_H
BERTH_API berth_place berth_place_user(berth_resource *resource);
BERTH_API berth_status berth_place_cuda_context(berth_machine *machine,
                                                berth_cuda_context cuda_context,
                                                berth_place *place);
BERTH_API berth_status berth_exec_cuda_context(berth_machine *machine,
                                               berth_cuda_context cuda_context, berth_exec *exec);
BERTH_API berth_status berth_place_allocate(berth_machine *machine, berth_place place,
                                            uint64_t bytes, berth_stream stream, void **address);
BERTH_API berth_status berth_place_allocate_nd(berth_machine *machine, berth_place place,
                                               berth_shape shape, berth_stream stream,
                                               void **address);
BERTH_API berth_status berth_place_deallocate(berth_machine *machine, berth_place place,
                                              void *address, uint64_t bytes, berth_stream stream);
BERTH_API berth_status berth_place_mem_create(berth_machine *machine, berth_place place,
                                              uint64_t bytes, uint64_t *handle);
BERTH_API berth_status berth_place_mem_release(berth_machine *machine, uint64_t handle);
#endif
#ifndef BERTH_POINTER_H
#define BERTH_POINTER_H
typedef enum berth_pointer_kind BERTH_ENUM {
    BERTH_POINTER_PAGEABLE = 0,
    BERTH_POINTER_PINNED = 1,
    BERTH_POINTER_MANAGED = 2,
    BERTH_POINTER_DEVICE = 3
} berth_pointer_kind;
typedef struct berth_pointer_info {
    berth_pointer_kind kind;
    uint32_t reserved;
    berth_place place;
    berth_cuda_context cuda_context;
    void *host_address;
    void *device_address;
    berth_view allocation;
} berth_pointer_info;
BERTH_API berth_status berth_pointer_query_sized(berth_machine *machine, const void *address,
                                                 berth_pointer_info *info, size_t info_size);
static inline berth_status berth_pointer_query(berth_machine *machine, const void *address,
                                               berth_pointer_info *info)
{
    return berth_pointer_query_sized(machine, address, info, sizeof *info);
}
#endif
#ifndef BERTH_RANKS_H
#define BERTH_RANKS_H
#define BERTH_EVERY_RANK INT32_MAX
#define BERTH_NO_RANK (-2)
#define BERTH_ON_RANK(rank) .rank_plus_one = ((uint32_t)(rank) + 1)
BERTH_API int berth_context_rank(const berth_context *context);
BERTH_API int berth_context_ranks(const berth_context *context);
BERTH_API int berth_data_owner(const berth_data *data);
BERTH_API berth_status berth_data_gather(berth_data *data, int rank);
BERTH_API int berth_owner_blocked(uint64_t index, uint64_t count, int ranks);
typedef struct berth_rank_grid {
    int32_t rows, columns;
} berth_rank_grid;
BERTH_API berth_rank_grid berth_rank_grid_of(int ranks);
BERTH_API int berth_owner_cyclic(uint64_t i, uint64_t j, berth_rank_grid grid);
#endif
#ifndef BERTH_REDUCTION_H
#define BERTH_REDUCTION_H
#define BERTH_MAX_REDUCER_ARGS 64
typedef enum berth_reduce_op BERTH_ENUM {
    BERTH_REDUCE_CUSTOM = 0,
    BERTH_REDUCE_SUM = 1,
    BERTH_REDUCE_MIN = 2,
    BERTH_REDUCE_MAX = 3
} berth_reduce_op;
typedef enum berth_scalar BERTH_ENUM {
    BERTH_SCALAR_OF_SHAPE = 0,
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
typedef struct berth_reducer {
    const char *name BERTH_ZERO;
    berth_reduce_op op BERTH_ZERO;
    berth_scalar scalar BERTH_ZERO;
    berth_status (*identity_cuda)(berth_task *task) BERTH_ZERO;
    berth_status (*identity_cpu)(berth_task *task) BERTH_ZERO;
    berth_status (*combine_cuda)(berth_task *task) BERTH_ZERO;
    berth_status (*combine_cpu)(berth_task *task) BERTH_ZERO;
    const void *args BERTH_ZERO;
    uint64_t args_size BERTH_ZERO;
} berth_reducer;
BERTH_API berth_status berth_data_set_reducer_sized(berth_data *data, const berth_reducer *reducer,
                                                    size_t reducer_size);
static inline berth_status berth_data_set_reducer(berth_data *data, const berth_reducer *reducer)
{
    return berth_data_set_reducer_sized(data, reducer, sizeof *reducer);
}
static inline berth_status berth_data_reduce_by(berth_data *data, berth_reduce_op op,
                                                berth_scalar scalar)
{
    static const berth_reducer blank BERTH_ZERO;
    berth_reducer reducer = blank;
    reducer.op = op;
    reducer.scalar = scalar;
    return berth_data_set_reducer(data, &reducer);
}
static inline berth_dep berth_reduce(berth_data *data)
{
    berth_dep dep = {data, BERTH_REDUCE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}
#endif
#ifndef BERTH_REGISTRATION_H
#define BERTH_REGISTRATION_H
typedef struct berth_registration berth_registration;
typedef struct berth_registration_desc {
    berth_machine *machine BERTH_ZERO;
    berth_view memory BERTH_ZERO;
    berth_cuda_context cuda_context BERTH_ZERO;
    berth_switch portable BERTH_ZERO;
    berth_switch mapped BERTH_ZERO;
    berth_switch read_only
        BERTH_ZERO;
    berth_switch io_memory BERTH_ZERO;
} berth_registration_desc;
BERTH_API berth_status berth_registration_create_sized(const berth_registration_desc *desc,
                                                       size_t desc_size,
                                                       berth_registration **registration);
static inline berth_status berth_registration_create(const berth_registration_desc *desc,
                                                     berth_registration **registration)
{
    return berth_registration_create_sized(desc, sizeof *desc, registration);
}
BERTH_API berth_status berth_registration_destroy(berth_registration *registration);
#endif
#ifndef BERTH_REPLAY_H
#define BERTH_REPLAY_H
typedef struct berth_recording berth_recording;
BERTH_API berth_status berth_recording_begin(berth_context *context, berth_recording **recording);
BERTH_API berth_status berth_recording_end(berth_recording *recording);
BERTH_API void berth_recording_destroy(berth_recording *recording);
BERTH_API berth_status berth_recording_launch(berth_recording *recording);
BERTH_API berth_status berth_recording_repeat(berth_recording *recording, uint64_t times);
BERTH_API berth_status berth_recording_repeat_while(berth_recording *recording,
                                                    berth_data *condition, uint64_t most_times);
BERTH_API uint64_t berth_recording_task_count(const berth_recording *recording);
BERTH_API berth_status berth_recording_set_args(berth_recording *recording, uint64_t task,
                                                const void *args, uint64_t args_size);
BERTH_API berth_status berth_recording_check(berth_recording *recording);
#endif
#ifndef BERTH_REPLICATED_H
#define BERTH_REPLICATED_H
#define BERTH_ALL_AXES 0
BERTH_API berth_status berth_place_replicated(berth_machine *machine, berth_exec grid,
                                              uint32_t axes, berth_place *place);
BERTH_API berth_status berth_place_instance_count(berth_place place, uint32_t *count);
BERTH_API berth_status berth_place_instance(berth_place place, uint32_t instance, berth_place *own);
BERTH_API berth_status berth_place_instance_of(berth_place place, uint32_t member,
                                               uint32_t *instance);
#endif
#ifndef BERTH_SETTINGS_H
#define BERTH_SETTINGS_H
typedef struct berth_setting_info {
    const char *name;
    const char *value;
    const char *default_value;
    const char *help;
} berth_setting_info;
BERTH_API uint64_t berth_setting_count(void);
BERTH_API berth_status berth_setting_query_sized(uint64_t index, berth_setting_info *info,
                                                 size_t info_size);
static inline berth_status berth_setting_query(uint64_t index, berth_setting_info *info)
{
    return berth_setting_query_sized(index, info, sizeof *info);
}
#endif
#ifndef BERTH_STREAM_H
#define BERTH_STREAM_H
BERTH_API berth_status berth_stream_wait(berth_machine *machine, berth_stream stream);
BERTH_API berth_status berth_stream_wait_stream(berth_machine *machine, berth_stream consumer,
                                                berth_stream producer);
#endif
#ifndef BERTH_TILING_H
#define BERTH_TILING_H
typedef struct berth_tiling berth_tiling;
typedef struct berth_cut {
    uint64_t extent BERTH_ZERO;
    uint64_t count BERTH_ZERO;
    const uint64_t *extents BERTH_ZERO;
    uint64_t halo BERTH_ZERO;
} berth_cut;
typedef struct berth_tiling_desc {
    berth_cut axis[BERTH_MAX_RANK] BERTH_ZERO;
    berth_switch corners BERTH_ZERO;
    uint32_t reserved BERTH_ZERO;
} berth_tiling_desc;
BERTH_API berth_status berth_data_split_sized(berth_data *data, const berth_tiling_desc *desc,
                                              size_t desc_size, berth_tiling **tiling);
static inline berth_status berth_data_split(berth_data *data, const berth_tiling_desc *desc,
                                            berth_tiling **tiling)
{
    return berth_data_split_sized(data, desc, sizeof *desc, tiling);
}
BERTH_API void berth_tiling_destroy(berth_tiling *tiling);
BERTH_API uint64_t berth_tiling_count(const berth_tiling *tiling);
BERTH_API uint64_t berth_tiling_count_along(const berth_tiling *tiling, unsigned axis);
BERTH_API berth_data *berth_tiling_tile(const berth_tiling *tiling, uint64_t index);
static inline berth_data *berth_tiling_tile_at(const berth_tiling *tiling, uint64_t i, uint64_t j)
{
    uint64_t rows = berth_tiling_count_along(tiling, 0);
    bool inside = i < rows && j < berth_tiling_count(tiling) / rows;
    return inside ? berth_tiling_tile(tiling, i + rows * j) : NULL;
}
BERTH_API berth_status berth_tiling_box(const berth_tiling *tiling, uint64_t index, berth_box *box);
static inline berth_dep berth_with_halo(berth_dep dep)
{
    dep.halo = BERTH_ON;
    return dep;
}
#endif
#ifndef BERTH_TOPOLOGY_H
#define BERTH_TOPOLOGY_H
typedef struct berth_device_info {
    const char *name;
    const char *bus_id;
    uint64_t memory_bytes;
    uint64_t peers;
    int32_t cuda_device;
    int32_t numa_node;
    int32_t sms;
    int32_t reserved;
} berth_device_info;
BERTH_API berth_status berth_device_query_sized(berth_machine *machine, int device,
                                                berth_device_info *info, size_t info_size);
static inline berth_status berth_device_query(berth_machine *machine, int device,
                                              berth_device_info *info)
{
    return berth_device_query_sized(machine, device, info, sizeof *info);
}
typedef struct berth_node_info {
    int32_t number;
    int32_t cores;
    uint64_t memory_bytes;
} berth_node_info;
BERTH_API berth_status berth_node_query_sized(berth_machine *machine, int nth,
                                              berth_node_info *info, size_t info_size);
static inline berth_status berth_node_query(berth_machine *machine, int nth, berth_node_info *info)
{
    return berth_node_query_sized(machine, nth, info, sizeof *info);
}
typedef enum berth_link_class BERTH_ENUM {
    BERTH_LINK_LOCAL = 0,
    BERTH_LINK_NVLINK = 1,
    BERTH_LINK_PCIE = 2,
    BERTH_LINK_VIA_HOST = 3
} berth_link_class;
typedef struct berth_route {
    berth_link_class link;
    int32_t reserved;
    double bytes_per_second;
} berth_route;
BERTH_API const char *berth_link_class_name(berth_link_class link);
BERTH_API berth_status berth_machine_route(berth_machine *machine, berth_place from, berth_place to,
                                           berth_route *route);
typedef struct berth_device_filter {
    uint64_t least_memory_bytes BERTH_ZERO;
    uint64_t numa_nodes BERTH_ZERO;
    uint64_t peers_with BERTH_ZERO;
    bool (*accept)(void *user, int device, const berth_device_info *info) BERTH_ZERO;
    void *user BERTH_ZERO;
} berth_device_filter;
BERTH_API berth_status berth_machine_find_devices_sized(berth_machine *machine,
                                                        const berth_device_filter *filter,
                                                        size_t filter_size, int *devices,
                                                        uint64_t capacity, uint64_t *count);
static inline berth_status berth_machine_find_devices(berth_machine *machine,
                                                      const berth_device_filter *filter,
                                                      int *devices, uint64_t capacity,
                                                      uint64_t *count)
{
    return berth_machine_find_devices_sized(machine, filter, sizeof *filter, devices, capacity,
                                            count);
}
#endif
#ifndef BERTH_BERTH_H
#define BERTH_BERTH_H
#endif
#ifdef WITH_CUDA
#ifndef BERTH_CUDA_CHECK_H
#define BERTH_CUDA_CHECK_H
#include <cuda_runtime_api.h>
static inline berth_status berth_task_check_cuda(berth_task *task, cudaError_t result)
{
    if (result == cudaSuccess)
        return BERTH_OK;
    (void)cudaGetLastError();
    return berth_task_fail(task, "CUDA returned %s", cudaGetErrorName(result));
}
#endif
#endif
#ifdef WITH_CUDA
#ifndef BERTH_CUDA_LIBRARIES_H
#define BERTH_CUDA_LIBRARIES_H
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <stdlib.h>
static inline berth_status berth_task_check_cublas(berth_task *task, cublasStatus_t result)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return BERTH_OK;
    return berth_task_fail(task, "cuBLAS returned %s", cublasGetStatusName(result));
}
static inline berth_status berth_task_check_cusparse(berth_task *task, cusparseStatus_t result)
{
    if (result == CUSPARSE_STATUS_SUCCESS)
        return BERTH_OK;
    return berth_task_fail(task, "cuSPARSE returned %s", cusparseGetErrorName(result));
}
static inline berth_status berth_task_check_cusolver(berth_task *task, cusolverStatus_t result)
{
    static const char *const names[] = {
        "SUCCESS",          "NOT_INITIALIZED", "ALLOC_FAILED",
        "INVALID_VALUE",    "ARCH_MISMATCH",   "MAPPING_ERROR",
        "EXECUTION_FAILED", "INTERNAL_ERROR",  "MATRIX_TYPE_NOT_SUPPORTED",
        "NOT_SUPPORTED",    "ZERO_PIVOT",
    };
    if (result == CUSOLVER_STATUS_SUCCESS)
        return BERTH_OK;
    if ((size_t)result < sizeof names / sizeof *names)
        return berth_task_fail(task, "cuSOLVER returned CUSOLVER_STATUS_%s", names[result]);
    return berth_task_fail(task, "cuSOLVER returned status %d", (int)result);
}
static inline berth_status berth_task_cublas(berth_task *task, cublasHandle_t *handle);
static inline berth_status berth_task_cusolver(berth_task *task, cusolverDnHandle_t *handle);
static inline berth_status berth_task_cusparse(berth_task *task, cusparseHandle_t *handle);
static inline berth_status berth_task_workspace(berth_task *task, size_t bytes, void **workspace);
#define BERTH_DETAIL_CUBLAS_WORKSPACE_BYTES ((size_t)32 << 20)
#ifdef __cplusplus
extern "C" {
#endif
#define BERTH_DETAIL_SHARED_KIND \
    __attribute__((weak, visibility("hidden"))) const berth_state_kind *
BERTH_DETAIL_SHARED_KIND berth_detail_cublas_kind;
BERTH_DETAIL_SHARED_KIND berth_detail_cusolver_kind;
BERTH_DETAIL_SHARED_KIND berth_detail_cusparse_kind;
BERTH_DETAIL_SHARED_KIND berth_detail_workspace_kind;
#undef BERTH_DETAIL_SHARED_KIND
#ifdef __cplusplus
}
#endif
static inline berth_status berth_detail_shared_state(berth_task *task,
                                                     const berth_state_kind **shared,
                                                     const berth_state_kind *offer, void **state)
{
    if (berth_task_device(task) < 0) {
        (void)berth_task_fail(task, "a task on the host has no CUDA handle or workspace");
        return BERTH_ERROR_TASK;
    }
    const berth_state_kind *kind = __atomic_load_n(shared, __ATOMIC_ACQUIRE);
    if (!kind && __atomic_compare_exchange_n(shared, &kind, offer, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE))
        kind = offer;
    return berth_task_state(task, kind, state);
}
typedef struct berth_detail_workspace_state {
    void *memory;
    size_t bytes;
    struct berth_detail_workspace_state *outgrown;
} berth_detail_workspace_state;
static inline berth_status
berth_detail_workspace_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    *state = calloc(1, sizeof(berth_detail_workspace_state));
    return *state ? BERTH_OK : berth_task_fail(task, "no host memory for a workspace");
}
static inline void berth_detail_workspace_destroy(void *state)
{
    for (berth_detail_workspace_state *each = (berth_detail_workspace_state *)state, *next; each;
         each = next) {
        next = each->outgrown;
        (void)cudaFree(each->memory);
        free(each);
    }
}
static inline cudaError_t
berth_detail_workspace_grow_for_graphs(berth_detail_workspace_state *workspace, size_t bytes)
{
    berth_detail_workspace_state *old = (berth_detail_workspace_state *)malloc(sizeof *old);
    void *memory = NULL;
    bytes = bytes / 2 < workspace->bytes ? 2 * workspace->bytes : bytes;
    cudaError_t result = old ? cudaMalloc(&memory, bytes) : cudaErrorMemoryAllocation;
    if (result != cudaSuccess) {
        free(old);
        return result;
    }
    *old = *workspace;
    workspace->memory = memory;
    workspace->bytes = bytes;
    workspace->outgrown = old;
    return cudaSuccess;
}
static inline cudaError_t berth_detail_workspace_grow(berth_detail_workspace_state *workspace,
                                                      size_t bytes, cudaStream_t stream)
{
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t result = cudaStreamIsCapturing(stream, &capture);
    if (result != cudaSuccess)
        return result;
    if (capture != cudaStreamCaptureStatusNone || workspace->outgrown)
        return berth_detail_workspace_grow_for_graphs(workspace, bytes);
    void *memory = NULL;
    result = cudaMallocAsync(&memory, bytes, stream);
    if (result == cudaErrorNotSupported) {
        (void)cudaGetLastError();
        return berth_detail_workspace_grow_for_graphs(workspace, bytes);
    }
    if (result != cudaSuccess)
        return result;
    if (workspace->memory)
        result = cudaFreeAsync(workspace->memory, stream);
    workspace->memory = memory;
    workspace->bytes = bytes;
    return result;
}
static inline berth_status berth_task_workspace(berth_task *task, size_t bytes, void **workspace)
{
    static const berth_state_kind kind = {berth_detail_workspace_create,
                                          berth_detail_workspace_destroy, NULL};
    void *state = NULL;
    berth_status status =
        berth_detail_shared_state(task, &berth_detail_workspace_kind, &kind, &state);
    if (status != BERTH_OK)
        return status;
    berth_detail_workspace_state *own = (berth_detail_workspace_state *)state;
    if (bytes > own->bytes)
        status = berth_task_check_cuda(
            task, berth_detail_workspace_grow(own, bytes, berth_task_stream(task)));
    if (status == BERTH_OK)
        *workspace = own->memory;
    return status;
}
typedef struct berth_detail_cublas_state {
    cublasHandle_t handle;
    void *workspace;
} berth_detail_cublas_state;
static inline void berth_detail_cublas_destroy(void *state)
{
    berth_detail_cublas_state *blas = (berth_detail_cublas_state *)state;
    if (blas->handle)
        (void)cublasDestroy(blas->handle);
    (void)cudaFree(blas->workspace);
    free(blas);
}
static inline cublasStatus_t berth_detail_cublas_bind(berth_detail_cublas_state *blas,
                                                      cudaStream_t stream)
{
    cublasHandle_t handle = NULL;
    cublasStatus_t result = cublasCreate(&handle);
    if (result != CUBLAS_STATUS_SUCCESS)
        return result;
    blas->handle = handle;
    result = cublasSetStream(handle, stream);
    if (result != CUBLAS_STATUS_SUCCESS)
        return result;
    return cublasSetWorkspace(handle, blas->workspace, BERTH_DETAIL_CUBLAS_WORKSPACE_BYTES);
}
static inline berth_status
berth_detail_cublas_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    berth_detail_cublas_state *blas = (berth_detail_cublas_state *)calloc(1, sizeof *blas);
    if (!blas)
        return berth_task_fail(task, "no host memory for a cuBLAS handle");
    berth_status status = berth_task_check_cuda(
        task, cudaMalloc(&blas->workspace, BERTH_DETAIL_CUBLAS_WORKSPACE_BYTES));
    if (status == BERTH_OK)
        status =
            berth_task_check_cublas(task, berth_detail_cublas_bind(blas, berth_task_stream(task)));
    if (status == BERTH_OK)
        *state = blas;
    else
        berth_detail_cublas_destroy(blas);
    return status;
}
static inline berth_status berth_task_cublas(berth_task *task, cublasHandle_t *handle)
{
    static const berth_state_kind kind = {berth_detail_cublas_create, berth_detail_cublas_destroy,
                                          NULL};
    void *state = NULL;
    berth_status status = berth_detail_shared_state(task, &berth_detail_cublas_kind, &kind, &state);
    if (status == BERTH_OK)
        *handle = ((berth_detail_cublas_state *)state)->handle;
    return status;
}
static inline void berth_detail_cusolver_destroy(void *state)
{
    (void)cusolverDnDestroy((cusolverDnHandle_t)state);
}
static inline berth_status
berth_detail_cusolver_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    cusolverDnHandle_t handle = NULL;
    cusolverStatus_t result = cusolverDnCreate(&handle);
    if (result != CUSOLVER_STATUS_SUCCESS)
        return berth_task_check_cusolver(task, result);
    result = cusolverDnSetStream(handle, berth_task_stream(task));
    if (result == CUSOLVER_STATUS_SUCCESS)
        *state = handle;
    else
        berth_detail_cusolver_destroy(handle);
    return berth_task_check_cusolver(task, result);
}
static inline berth_status berth_task_cusolver(berth_task *task, cusolverDnHandle_t *handle)
{
    static const berth_state_kind kind = {berth_detail_cusolver_create,
                                          berth_detail_cusolver_destroy, NULL};
    void *state = NULL;
    berth_status status =
        berth_detail_shared_state(task, &berth_detail_cusolver_kind, &kind, &state);
    if (status == BERTH_OK)
        *handle = (cusolverDnHandle_t)state;
    return status;
}
static inline void berth_detail_cusparse_destroy(void *state)
{
    (void)cusparseDestroy((cusparseHandle_t)state);
}
static inline berth_status
berth_detail_cusparse_create(berth_task *task, void *user __attribute__((unused)), void **state)
{
    cusparseHandle_t handle = NULL;
    cusparseStatus_t result = cusparseCreate(&handle);
    if (result != CUSPARSE_STATUS_SUCCESS)
        return berth_task_check_cusparse(task, result);
    result = cusparseSetStream(handle, berth_task_stream(task));
    if (result == CUSPARSE_STATUS_SUCCESS)
        *state = handle;
    else
        berth_detail_cusparse_destroy(handle);
    return berth_task_check_cusparse(task, result);
}
static inline berth_status berth_task_cusparse(berth_task *task, cusparseHandle_t *handle)
{
    static const berth_state_kind kind = {berth_detail_cusparse_create,
                                          berth_detail_cusparse_destroy, NULL};
    void *state = NULL;
    berth_status status =
        berth_detail_shared_state(task, &berth_detail_cusparse_kind, &kind, &state);
    if (status == BERTH_OK)
        *handle = (cusparseHandle_t)state;
    return status;
}
#endif
#endif
#ifdef WITH_MPI
#ifndef BERTH_MPI_H
#define BERTH_MPI_H
#include <mpi.h>
BERTH_API berth_status berth_mpi_context_create_sized(MPI_Comm communicator,
                                                      const berth_context_desc *desc,
                                                      size_t desc_size, berth_context **context);
static inline berth_status berth_mpi_context_create(MPI_Comm communicator,
                                                    const berth_context_desc *desc,
                                                    berth_context **context)
{
    return berth_mpi_context_create_sized(communicator, desc, sizeof *desc, context);
}
#endif
#endif
#ifndef BERTH_NETWORK_H
#define BERTH_NETWORK_H
#define BERTH_MAX_NOTE_BYTES 16384
typedef struct berth_network_event {
    const void *note;
    uint64_t note_bytes;
    void *ticket;
} berth_network_event;
typedef struct berth_node_share {
    uint32_t index, count;
} berth_node_share;
typedef struct berth_network {
    void *user BERTH_ZERO;
    int32_t rank BERTH_ZERO;
    int32_t ranks BERTH_ZERO;
    berth_node_share cores BERTH_ZERO;
    berth_node_share devices BERTH_ZERO;
    berth_status (*join)(void *user, bool ready) BERTH_ZERO;
    berth_status (*post)(void *user, int to, const void *note, uint64_t bytes) BERTH_ZERO;
    berth_status (*send)(void *user, int to, const void *address, uint64_t bytes,
                         void *ticket) BERTH_ZERO;
    berth_status (*receive)(void *user, int from, void *address, uint64_t bytes,
                            void *ticket) BERTH_ZERO;
    berth_status (*poll)(void *user, berth_network_event *event) BERTH_ZERO;
    void (*close)(void *user, bool orderly) BERTH_ZERO;
} berth_network;
BERTH_API berth_status berth_network_context_create_sized(const berth_network *network,
                                                          size_t network_size,
                                                          const berth_context_desc *desc,
                                                          size_t desc_size,
                                                          berth_context **context);
static inline berth_status berth_network_context_create(const berth_network *network,
                                                        const berth_context_desc *desc,
                                                        berth_context **context)
{
    return berth_network_context_create_sized(network, sizeof *network, desc, sizeof *desc,
                                              context);
}
BERTH_API berth_status berth_network_fail(berth_status status, const char *format, ...)
    __attribute__((__format__(__printf__, 2, 3)));
#endif
#ifndef BERTH_SIM_H
#define BERTH_SIM_H
BERTH_API berth_status berth_sim_check(berth_machine *machine);
typedef struct berth_sim_sample {
    berth_cost cost BERTH_ZERO;
    double host BERTH_ZERO;
    double alone BERTH_ZERO;
    double crowded BERTH_ZERO;
    double turns BERTH_ZERO;
} berth_sim_sample;
BERTH_API berth_status berth_sim_calibrate(berth_machine *machine, const char *name,
                                           const berth_sim_sample *samples, uint64_t count);
BERTH_API berth_status berth_sim_fail_call(berth_machine *machine, uint64_t nth);
BERTH_API berth_status berth_sim_fail_allocation(berth_machine *machine, uint64_t nth);
BERTH_API bool berth_sim_failure_pending(berth_machine *machine);
BERTH_API berth_status berth_sim_fault_device(berth_machine *machine, int device);
BERTH_API berth_status berth_sim_stall_device(berth_machine *machine, int device, double seconds);
BERTH_API berth_status berth_sim_fragment_device(berth_machine *machine, int device);
#endif
