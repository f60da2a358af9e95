cimport cython
from libc.stdint cimport uint64_t

from durak_rules cimport bits, cards, moves, sampling
from durak_rules.moves cimport Move
from durak_rules.view cimport Shown, View

cdef int HAND_SIZE, FIRST_BOUT_LIMIT
cdef list MOVED, PICKED_UP, DISCARDED, DREW
cdef Move TAKE
cdef tuple _OR_TAKE, _OR_PASS

@cython.no_gc
cdef class Position:
    # Python cannot set the numbers, as some of them index the arrays.
    cdef readonly int seats, to_move, stock_size, bout, idle_bouts, attacker, defender, limit
    cdef readonly bint taken
    cdef readonly tuple legal_moves, attacks, defences
    cdef readonly object trump_card, outcome
    cdef list _events
    cdef tuple _stock, _earlier
    cdef uint64_t[4] _hands
    cdef int[4] _dealt
    cdef int _lowest_seat, _lowest_card
    cdef uint64_t _known, _trumps, _undealt, _discard, _table, _ranks, _passed, _out

    @cython.locals(other=Position)
    cpdef Position copy(self)
    cpdef tuple hand(self, int seat)
    cpdef uint64_t hand_mask(self, int seat) except? 0
    cpdef bint is_out(self, int seat)
    @cython.locals(view=View)
    cpdef View view(self, int seat, Py_ssize_t since=*)
    @cython.locals(shown=Shown)
    cdef void show(self, View view, int seat, Py_ssize_t since)
    cpdef play(self, move)
    cpdef forfeit(self, int seat)

    @cython.locals(moved=list)
    cdef void _make(self, Move move)
    cdef void _ask_next(self)
    @cython.locals(most=int)
    cdef void _begin_bout(self, int attacker)
    @cython.locals(seat=int)
    cdef void _end_bout(self)
    cdef void _draw_or_go_out(self, int seat)
    cdef void _finish(self, end, uint64_t losers)
    cdef int _first_in(self, int seat)
    cdef int _checked(self, int seat) except -1
    cdef void _clear(self, seats)
    cdef void _set_trumps(self, trump_card, int lowest_seat, int lowest_card)
    @cython.locals(view=View, seat=int, shown=Shown)
    cpdef __setstate__(self, tuple state)
