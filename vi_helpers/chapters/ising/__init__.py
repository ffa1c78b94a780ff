"""The chapter behind 21_structured_mean_field."""
