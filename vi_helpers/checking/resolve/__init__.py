"""Stage 2: what each name means, from the givens and from the rows that define one."""
