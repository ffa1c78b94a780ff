"""The chapter behind 12_topics."""
