"""The chapter behind 17_flows."""
