cimport cython
from libc.stdint cimport uint32_t, uint64_t

from durak_referee.play.messages cimport GameOver, Noted, Turn
from durak_rules.events cimport Event
from durak_rules.moves cimport Move
from durak_rules.view cimport Shown, View

cdef list _CARDS, _CARD_SETS, _MOVES, _EVENTS, _PHASES
cdef dict _USUAL_ANSWERS

@cython.final
cdef class OpenTurns:
    cdef readonly list choices
    cdef readonly bint uses_cards, uses_indexes
    cdef uint32_t _last_id

    cdef void _open(self, Turn turn)
    @cython.locals(legal=tuple, line=bytes, all_legal=bint, first_id=Py_ssize_t, number=Py_ssize_t)
    cpdef tuple read(self, list lines)

cpdef meaning_of(bytes line)
cdef _with_note(bytes line, said)
@cython.locals(view=View, shown=Shown, seat=int)
cdef str _turn_line(Turn turn, uint32_t clock_ms, uint32_t budget_ms)
cdef str _over_line(GameOver over)
@cython.locals(low=int, middle=int, high=int)
cdef str _card_set(uint64_t cards)
cdef str _cards(tuple cards)
@cython.locals(move=Move)
cdef str _moves(tuple moves)
@cython.locals(event=Event)
cdef str _events(list events)
