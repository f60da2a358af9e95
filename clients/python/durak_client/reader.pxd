cimport cython
from libc.stdint cimport uint32_t, uint64_t

cdef uint64_t VARINT, FIXED64, DELIMITED, FIXED32

@cython.final
cdef class Reader:
    cdef bytes data
    cdef size_t start, at, _size
    cdef uint64_t value

    @cython.locals(tag=uint64_t, number=uint64_t, length=uint64_t)
    cdef int next_field(self) except -1
    @cython.locals(value=uint32_t)
    cdef uint32_t fixed(self) except? 0
    @cython.locals(data=cython.p_char)
    cdef bytes payload(self)
    @cython.locals(value=uint64_t, byte=uint64_t)
    cdef uint64_t _rest_of_varint(self, uint64_t first_byte) except? 0
