"""The chapter behind 06_gradient_estimators."""
