"""Stage 5: the place of a slip, which is the part that one small change would put right."""
