"""The chapter behind 00_start_here."""
