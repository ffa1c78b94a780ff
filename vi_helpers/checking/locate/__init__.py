"""Finding the place of a slip: the part of an expression that one small change would put right."""
