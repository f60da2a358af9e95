cimport cython

from durak_client.wire cimport TurnFields
from durak_rules cimport cards
from durak_rules.events cimport Event
from durak_rules.moves cimport Move
from durak_rules.view cimport Shown, View

cdef list _CARDS, _MOVES, _EVENTS, _PHASES

@cython.locals(view=View, shown=Shown, move=Move)
cpdef bytes turn_line(TurnFields turn)
cdef str _names(tuple some, str between)
@cython.locals(event=Event)
cdef str _events(events)
