# This file is only a header, and bits.py is never compiled.
from cpython.list cimport PyList_GET_ITEM
from cpython.ref cimport Py_INCREF, PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE, PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport uint64_t

cdef enum:
    COMPILED = 1
    WIDTH = 4  # A table this small stays in the processor's cache.

cdef extern from *:
    int count "__builtin_popcountll"(uint64_t mask) noexcept
    int lowest "__builtin_ctzll"(uint64_t mask) noexcept

cdef inline uint64_t only(int member) noexcept:
    return <uint64_t>1 << (member & 63)

cdef inline tuple joined(list table, uint64_t cards, tuple end):
    cdef PyObject *pieces[10]
    cdef Py_ssize_t at, number = 0, size = len(end)
    cards = cards << 4 >> 28  # Only the deck's 36 bits stay, as no index is checked below.
    while cards:
        at = lowest(cards) & ~3
        pieces[number] = PyList_GET_ITEM(table, 4 * at + (cards >> at & 15))
        size += PyTuple_GET_SIZE(<object>pieces[number])
        number += 1
        cards &= ~(<uint64_t>15 << at)
    pieces[number] = <PyObject *>end
    cdef tuple whole = PyTuple_New(size)
    size = 0
    for number in range(number + 1):
        for at in range(PyTuple_GET_SIZE(<object>pieces[number])):
            Py_INCREF(<object>PyTuple_GET_ITEM(<object>pieces[number], at))
            PyTuple_SET_ITEM(whole, size, <object>PyTuple_GET_ITEM(<object>pieces[number], at))
            size += 1
    return whole
