cimport cython

from durak_referee.play.dealer cimport Dealer
from durak_referee.play.player cimport Player
from durak_referee.running.clock cimport Clock

cdef double LONGEST_CHARGE

@cython.final
cdef class SeatState:
    cdef readonly Player player
    cdef public Clock clock
    cdef readonly object report, connected, ended, wake_up
    cdef public object process, wake, exchange
    cdef readonly bint leaving
    cdef double thinking, told_at
    cdef Py_ssize_t held

    cdef void waited(self, double seconds)
    cdef void answered(self, Py_ssize_t turns)

@cython.final
cdef class TimedDealer:
    cdef readonly list states
    cdef readonly object settings, done
    cdef Dealer _dealer
    cdef object _loop
    cdef double _idle_since

    cpdef news_for(self, SeatState state, pack)
    cpdef on_reply(self, SeatState state, answers, Py_ssize_t held=*)
    @cython.locals(other=SeatState)
    cdef bint _is_worth_waiting(self, SeatState state)
    @cython.locals(state=SeatState)
    cdef void _spread_news(self)
    @cython.locals(state=SeatState)
    cdef void _run_clocks(self)
