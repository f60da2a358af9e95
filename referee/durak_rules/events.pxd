cdef class Event:
    cdef readonly object kind, seat, move, count, card
    cdef readonly Py_ssize_t index
