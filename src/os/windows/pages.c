#include "os/pages.h"

#include <malloc.h>
#include <windows.h>

void *gr_pages_reserve(size_t bytes)
{
    return VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS);
}

bool gr_pages_commit(void *start, size_t bytes)
{
    return VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE) != NULL;
}

void gr_pages_free(void *start, size_t bytes)
{
    (void)bytes;
    VirtualFree(start, 0, MEM_RELEASE);
}

bool gr_pages_are_mapped(const void *address)
{
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery(address, &region, sizeof region) && region.State != MEM_FREE;
}

/* Large pages take a privilege that users do not have. */
void *gr_pages_allocate_huge(size_t bytes)
{
    return malloc(bytes);
}

void *gr_aligned_allocate(size_t alignment, size_t bytes)
{
    return _aligned_malloc(bytes, alignment);
}

void gr_aligned_free(void *start)
{
    _aligned_free(start);
}
