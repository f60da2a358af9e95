cimport cython
from libc.stdint cimport uint64_t

from durak_rules cimport bits

@cython.no_gc
cdef class Move:
    cdef readonly int index
    cdef readonly tuple cards
    cdef readonly uint64_t mask, rank_mask
    cdef str _text

cdef list _LEADS, _SINGLES
@cython.locals(move=Move)
cpdef tuple leads(uint64_t hand, int limit)
cdef list _SMALL_CHOICES
@cython.locals(first=int, second=int, last=Move, key=int)
cpdef tuple singles(uint64_t cards, tuple otherwise)
