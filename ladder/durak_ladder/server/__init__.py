"""The process of `durak serve`, which opens both ports and runs the ladder behind them."""
