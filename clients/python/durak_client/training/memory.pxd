# This file is only a header, and memory.py is never compiled. A typed memoryview would be slower.
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.list cimport PyList_GET_ITEM
from libc.stdint cimport uint64_t

from durak_rules.position cimport Position

cdef extern from *:
    """
    static inline void durak_set_cards(float *values, Py_ssize_t at, uint64_t cards) {
        static const float suits[16][4] = {
            {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0},
            {0, 0, 1, 0}, {1, 0, 1, 0}, {0, 1, 1, 0}, {1, 1, 1, 0},
            {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1},
            {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1},
        };
        #pragma GCC unroll 9
        for (int rank = 6; rank <= 14; rank++)
            memcpy(values + at + 4 * (rank - 6), suits[cards >> 4 * rank & 15], sizeof suits[0]);
        /* Load a later row, so that its writes need not wait. A prefetch never faults. */
        for (int line = 0; line < 3; line++)
            __builtin_prefetch((void *)((uintptr_t)(values + at) + 4096 + 64 * line), 1, 2);
    }
    /* Start at the garbage collector's header, which lies before an object. */
    static inline void durak_fetch(void *object, size_t size) {
        for (size_t at = 0; at < size + 80; at += 64)
            __builtin_prefetch((void *)((uintptr_t)object - 16 + at));
    }
    static inline void durak_fetch_end(void *list) {
        __builtin_prefetch(((PyListObject *)list)->ob_item + PyList_GET_SIZE((PyObject *)list));
    }
    """
    void _fetch "durak_fetch"(void *object, size_t size) noexcept
    void _fetch_end "durak_fetch_end"(void *list) noexcept
    void set_cards "durak_set_cards"(float *values, Py_ssize_t at, uint64_t cards) noexcept

cdef inline float *floats(array) except NULL:
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_WRITABLE)
    cdef float *values = <float *>buffer.buf
    PyBuffer_Release(&buffer)
    return values

cdef inline int prefetch(list positions, Py_ssize_t game) except -1:
    # There are three stages, because each needs a pointer that the one before has loaded.
    cdef Position position
    if game + 3 < len(positions):
        _fetch(PyList_GET_ITEM(positions, game + 3), sizeof(Position))
        position = positions[game + 2]
        _fetch(<void *>position.legal_moves, 0)
        _fetch(<void *>position.attacks, 0)
        _fetch(<void *>position.defences, 0)
        _fetch(<void *>position._events, 0)
        position = positions[game + 1]
        if position._events is not None:
            _fetch_end(<void *>position._events)
    return 0
