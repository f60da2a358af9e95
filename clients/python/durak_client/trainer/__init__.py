"""The trainer behind `durak train`. It is the worked example of docs/training.md."""
