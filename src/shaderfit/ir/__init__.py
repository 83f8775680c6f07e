"""The intermediate representation: a graph of scalar primitives, and passes over it. Private."""
