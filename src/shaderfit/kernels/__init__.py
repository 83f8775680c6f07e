"""A compiled shader at work: the programs derived from its graph, and their binding to values. Private."""
