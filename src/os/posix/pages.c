#include "os/pages.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *gr_pages_reserve(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

bool gr_pages_commit(void *start, size_t bytes)
{
    return mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0;
}

void gr_pages_free(void *start, size_t bytes)
{
    munmap(start, bytes);
}

/* An asynchronous msync does nothing but look the page up. */
bool gr_pages_are_mapped(const void *address)
{
    char *page = (char *)address - (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
    return msync(page, 1, MS_ASYNC) == 0 || errno != ENOMEM;
}

void *gr_pages_allocate_huge(size_t bytes)
{
    const size_t huge_page = 2 << 20;
    size_t whole = (bytes + huge_page - 1) / huge_page * huge_page;
    void *start = whole < bytes ? NULL : aligned_alloc(huge_page, whole);
    if (start)
        madvise(start, whole, MADV_HUGEPAGE);
    return start;
}

void *gr_aligned_allocate(size_t alignment, size_t bytes)
{
    return aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
}

void gr_aligned_free(void *start)
{
    free(start);
}
