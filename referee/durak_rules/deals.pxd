cimport cython

cdef bytes _stream(str key, Py_ssize_t length)
@cython.locals(byte=cython.uchar, left=int, other=int)
cpdef tuple _shuffled(items, str key, int length=*)
