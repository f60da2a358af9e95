cimport cython

@cython.final
cdef class Bank:
    cdef readonly double size, left, per_move
    cdef double _at_last_answer

    cdef void add(self, double seconds)
    cdef void earn(self, Py_ssize_t turns)
    cdef void rewind(self, double least_share)
    cdef fault(self, str name)

cdef class Clock:
    cdef Bank _wall
    cdef double _refundable

    cpdef run(self, double seconds)
    cpdef answered(self, Py_ssize_t turns)
    cpdef fault(self)

cdef class CpuClock(Clock):
    cdef Bank _cpu

    cpdef answered(self, Py_ssize_t turns)
    cpdef fault(self)
