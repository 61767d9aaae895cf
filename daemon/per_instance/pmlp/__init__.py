"""The performance map learning phase. scipy and scikit-learn are reached only through `worker`."""
