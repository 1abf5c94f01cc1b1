"""Arrays -> arrays: the steps that solvers and the pipeline share."""
