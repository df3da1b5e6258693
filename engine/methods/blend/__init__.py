"""The default correction: ridge regression and boosted trees, pooled over stations."""
