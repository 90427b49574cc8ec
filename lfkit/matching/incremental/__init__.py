"""Records that come after the fit, taken through the same steps."""
