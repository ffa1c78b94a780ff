"""A student's running notebook: what has been run and checked in it, and what is saved."""
