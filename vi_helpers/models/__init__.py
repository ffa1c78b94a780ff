"""The course's models, each in a module with the ways to fit it."""
