"""Workers as Ray actors. No other package imports Ray."""
