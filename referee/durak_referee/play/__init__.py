"""The games of one leg. It takes answers and gives turns: no clock, stream, process or byte."""
