cimport cython
from libc.stdint cimport uint64_t

from durak_rules cimport bits, cards
from durak_rules.moves cimport Move
from durak_rules.view cimport Shown, View

cdef int[21] _STARTS
cdef int[100] _SIZES
cdef int _OWN_CARD, _KNOWN_CARD, _UNSEEN_TRUMP, _OPEN_CARD, _BEATEN_CARD, _RANK, _TABLE_RANK
cdef int _SUIT_SIZES, _SUIT_TOP, _RIVAL, _OWN_SIZE, _SIZES_AFTER, _ROOM, _ROLES
cdef int _STOCK, _STOCK_AFTER, _DRAWS, _LAST_CARD, _BOUTS, _EXPOSED_CARD
cdef int _FIRST_CARD, _CARDS, HAND_SIZE
cdef Move TAKE

@cython.locals(view=View, move=Move, writer=_Writer)
cpdef options(views)

@cython.final
cdef class _Writer:
    cdef bytearray written
    cdef bytes blank
    cdef Py_ssize_t at
    cdef bint defends, taken, late
    cdef int kind, stage
    cdef uint64_t trumps, table, hand, unseen, theirs, defence

    @cython.locals(stock=int)
    cdef void describe(self, View view, Move move)
    @cython.locals(shown=Shown, known=uint64_t, seats=int, playing=int, place=int, defender=int)
    @cython.locals(step=int, seat=int, size=int, side=int, role=int)
    cdef void _rivals(self, View view)
    @cython.locals(shown=Shown, exposed=uint64_t)
    cdef void _own_cards(self, View view)
    @cython.locals(unbeaten=uint64_t, defence=uint64_t, left=uint64_t, attacks=int)
    cdef void _bout(self, View view, Move move)
    @cython.locals(rank=int)
    cdef void _ranks(self)
    @cython.locals(suit=int, holders=int, trump=bint)
    cdef void _suits(self)
    @cython.locals(shown=Shown, seats=int, stock=int, own=int, fewest=int, last_card=int)
    @cython.locals(step=int, seat=int, size=int, drawn=int, leads=bint)
    cdef void _draws(self, View view)
    cdef int _worth(self, int card) noexcept
    @cython.locals(number=int, at=int)
    cdef void _add(self, int group, int a, int b=*, int c=*, int d=*, int e=*)

cdef int _rank(int card) noexcept
cdef int _above(int card, uint64_t among) noexcept
