cimport cython
from libc.stdint cimport int64_t

from durak_rules cimport bits
from durak_rules.moves cimport Move
from durak_rules.position cimport Position

cdef double WIN, DRAW, LOSS
cdef int STALL_BOUTS

@cython.final
cdef class _Solver:
    cdef int seat
    cdef bytes order
    cdef int64_t nodes_left
    cdef dict answers

    cdef bint secures(self, Position position, Move move, double goal) except -1
    @cython.locals(tried=int)
    cdef bint _search(self, Position position, double goal) except -1
    @cython.locals(move=Move, first=Move, priority=int, first_priority=int)
    cdef Move _next_move(self, tuple moves, int tried)

@cython.final
cdef class Prover:
    cdef int64_t nodes_left
    cdef dict solvers

    @cython.locals(solver=_Solver)
    cpdef better_than(self, double score, Position position)
