"""The chapter behind 05_coordinate_ascent."""
