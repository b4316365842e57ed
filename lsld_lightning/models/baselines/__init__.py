"""The models that LSLD and ``hierarchical`` are compared with."""
