"""Features of the wrist and the heart: samples become per-second sums, and sums become windows."""
