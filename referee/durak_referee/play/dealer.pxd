cimport cython

from durak_referee.play.messages cimport Noted
from durak_referee.play.player cimport Player
from durak_referee.play.table cimport Seat, Table
from durak_rules.moves cimport Move

cdef _index_of(Move move, Seat seat)

@cython.final
cdef class Dealer:
    cdef readonly bint is_done
    cdef list _players
    cdef dict _tables
    cdef object _settings, _on_game, _observer, _deals, _next_deal

    cpdef turns_for(self, Player player)
    cpdef take_answers(self, Player player, answers)
    @cython.locals(seat=Seat)
    cpdef drop(self, Player player, fault, had_started)
    @cython.locals(player=Player, room=Py_ssize_t)
    cpdef carry_on(self)
    @cython.locals(player=Player)
    cpdef stop(self)

    cdef void _apply(self, Seat seat, choice)
    @cython.locals(player=Player)
    cdef void _queue_turn(self, Seat seat)
    @cython.locals(player=Player)
    cdef bint _forfeit_for_past_faults(self)
    cdef void _show_observer(self, tables)
    @cython.locals(table=Table)
    cdef void _open_table(self, deal)
    cdef _on_stray_answer(self, Player player, turn_id)
    cdef void _forfeit(self, Seat seat, fault)
    @cython.locals(seat=Seat, player=Player)
    cdef void _finish(self, Table table, fault)
