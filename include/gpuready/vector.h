/* A growable array in device memory. The conventions at the top of device.h apply, except that a
 * vector is for one thread at a time. */
#ifndef GPUREADY_VECTOR_H
#define GPUREADY_VECTOR_H

#include <gpuready/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All of a vector's work is queued on the stream that it was made on, and any call that can fail
 * may block on that stream. Host memory is free for reuse as soon as a call returns.
 * After a failure the size and the items are as they were, though the capacity may have grown.
 * While a collective in an open group uses the items, a call that would move them or drop some of
 * them fails with GPUREADY_ERR_ARGUMENT. Clearing, assigning and destroying are allowed. */
typedef struct gpuready_vector gpuready_vector;

/* A vector of `count` items, all zero. With a count of 0 it holds no device memory. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_create(gpuready_stream *stream,
                                                                      size_t count,
                                                                      size_t item_size,
                                                                      gpuready_vector **vector,
                                                                      gpuready_error *err);

#define GPUREADY_VECTOR_OF(type, stream, count, vector, err) \
    gpuready_vector_create((stream), (count), sizeof(type), (vector), (err))

/* Frees the memory as gpuready_buffer_free() does, and clears `*vector`; NULL and a NULL handle are
 * fine. */
GPUREADY_API void gpuready_vector_destroy(gpuready_vector **vector);

/* In items; 0 for NULL. */
GPUREADY_API size_t gpuready_vector_size(const gpuready_vector *vector);
GPUREADY_API size_t gpuready_vector_capacity(const gpuready_vector *vector);

/* Makes room for at least `capacity` items. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_reserve(gpuready_vector *vector,
                                                                       size_t capacity,
                                                                       gpuready_error *err);

/* Keeps the items that both sizes have in common; new ones are zero. A count of 0 clears. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_resize(gpuready_vector *vector,
                                                                      size_t count,
                                                                      gpuready_error *err);

/* Empties the vector and frees its memory. NULL is fine. */
GPUREADY_API void gpuready_vector_clear(gpuready_vector *vector);

/* Replaces the contents with `count` items from the host. So that a failure keeps the old items,
 * they are freed only afterwards: clear first if there is no room for both. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_assign(gpuready_vector *vector,
                                                                      const void *items,
                                                                      size_t count,
                                                                      gpuready_error *err);

/* Appends items from the host, in amortised constant time per item. Small appends are gathered on
 * the host, and sent together when a later call needs them. For the vector's own items use the next
 * call, also on the CPU, since they may move. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_append(gpuready_vector *vector,
                                                                      const void *items,
                                                                      size_t count,
                                                                      gpuready_error *err);

/* Appends items from a buffer with the same device and item size, after the work queued on that
 * buffer's stream. It may be the vector's own, from gpuready_vector_buffer(). */
GPUREADY_API GPUREADY_MUST_USE gpuready_status
gpuready_vector_append_buffer(gpuready_vector *vector, const gpuready_buffer *from, size_t offset,
                              size_t count, gpuready_error *err);

/* Copies `count` items to the host. Blocks until they have arrived. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_read(gpuready_vector *vector,
                                                                    size_t offset, void *items,
                                                                    size_t count,
                                                                    gpuready_error *err);

/* Queues setting every byte of every item to `byte`. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_fill_bytes(gpuready_vector *vector,
                                                                          uint8_t byte,
                                                                          gpuready_error *err);

/* The items as a buffer, for copies, fills and kernels. It is borrowed, so do not free it, and ask
 * again after any call that changes the vector's size or capacity. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_buffer(gpuready_vector *vector,
                                                                      gpuready_buffer **buffer,
                                                                      gpuready_error *err);

/* The items as gpuready_buffer_native() gives them, valid for as long as that buffer would be. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_data(gpuready_vector *vector,
                                                                    void **native,
                                                                    gpuready_error *err);
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_const_data(gpuready_vector *vector,
                                                                          const void **native,
                                                                          gpuready_error *err);

/* Hands the items over, without copying, as a buffer that the caller frees. The vector is left
 * empty. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_release(gpuready_vector *vector,
                                                                       gpuready_buffer **buffer,
                                                                       gpuready_error *err);

/* Frees what `vector` held and moves the bytes of `source` into it, without copying, to be read as
 * items of its own size. `source` is left empty. Fails with GPUREADY_ERR_ARGUMENT unless the bytes
 * make a whole number of items and both are on one device. Adopting itself changes nothing. */
GPUREADY_API GPUREADY_MUST_USE gpuready_status gpuready_vector_adopt(gpuready_vector *vector,
                                                                     gpuready_vector *source,
                                                                     gpuready_error *err);

#ifdef __cplusplus
}
#endif

#endif
