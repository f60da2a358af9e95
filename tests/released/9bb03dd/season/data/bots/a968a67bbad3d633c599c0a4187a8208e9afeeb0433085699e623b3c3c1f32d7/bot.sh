#!/bin/sh
while read -r word rest; do
    if [ "$word" = turn ]; then echo 0; fi
done
