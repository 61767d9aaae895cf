"""The experiment of the MO-ParamILS paper: independent runs of several strategies, assessed."""
