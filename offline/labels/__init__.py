"""From a session's markers, ratings and label files to the spans that are trained on, scored and reported."""
