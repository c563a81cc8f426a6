"""N-best lists, the linear model that ranks them, and its tuners."""
