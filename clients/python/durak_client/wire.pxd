cimport cython
from libc.stdint cimport uint32_t, uint64_t

from durak_client.reader cimport Reader
from durak_rules cimport bits, cards
from durak_rules.moves cimport Move
from durak_rules.view cimport Shown, View

cdef uint64_t ALL_CARDS, _READ_AT_ONCE
cdef dict CARD_BY_NUMBER
cdef list _USUAL_OFFERS

cdef class TurnFields:
    cdef public tuple legal_moves
    cdef readonly uint32_t game_id, random_seed, clock_ms, _id
    cdef readonly bytes _data
    cdef bytes _hand
    cdef uint64_t _trump_card
    cdef tuple _offered
    cdef public object _rng
    cdef View _view
    cdef public str _note

@cython.locals(plain=bytes)
cpdef bytes answer(TurnFields turn, move)
cpdef bytes move_answer(uint32_t turn_id, Py_ssize_t index)
@cython.locals(view=View, reader=Reader, field=int)
cdef View _view(TurnFields turn)
@cython.locals(number=uint64_t, reader=Reader, field=int)
cdef uint64_t _number(bytes message, int wanted) except? 0
@cython.locals(usual=bytes)
cdef _legal_move(Reader reader)
@cython.locals(shown=Shown, reader=Reader, field=int)
cdef Shown _shown(bytes player)
@cython.locals(reader=Reader, field=int)
cdef void _read_lowest_trump(bytes message, View view)
@cython.locals(reader=Reader, field=int)
cdef list _fields(bytes message, int wanted)
@cython.locals(number=cython.uchar)
cdef tuple _cards(bytes numbers)
@cython.locals(number=cython.uchar, mask=uint64_t)
cdef uint64_t _mask(bytes numbers) except? 0
cdef _card(number)
cdef _decoded(bytes data, dict known, decode)
