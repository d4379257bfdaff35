"""The models of the wire, with their descriptions and examples."""
