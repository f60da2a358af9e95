cimport cython
from libc.stdint cimport uint64_t

from durak_rules cimport bits, cards

cdef uint64_t ALL_CARDS

@cython.final
cdef class Shown:
    cdef public int size, dealt
    cdef public uint64_t known
    cdef public bint has_passed, is_out

cdef class View:
    cdef public int seat, to_move, stock_size, bout, idle_bouts, attacker, defender, limit
    cdef public uint64_t hand_mask, discard_mask
    cdef public tuple legal_moves, attacks, defences, shown
    cdef public object trump_card
    cdef public int lowest_seat, lowest_card
    cdef public bint taken
    cdef public list events

    cpdef int phase_index(self)
    @cython.locals(shown=Shown)
    cpdef uint64_t unseen_mask(self) except? 0
