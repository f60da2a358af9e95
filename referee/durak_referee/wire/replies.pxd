cimport cython
from libc.stdint cimport uint32_t

cdef int _REPLY_TAG, _ANSWER_TAG, _TURN_ID_TAG, _MOVE_INDEX_TAG, _ANSWER_BYTES

@cython.locals(number=Py_ssize_t, at=Py_ssize_t, offset=Py_ssize_t, index=int, turn_id=uint32_t)
cpdef list plain_answers(bytes data)
@cython.locals(at=Py_ssize_t, length=Py_ssize_t)
cdef Py_ssize_t _start_of_reply(bytes data) except -1
