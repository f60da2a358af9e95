from policy import choose

from durak_client import run

run(choose)
