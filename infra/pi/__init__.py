"""Pi as a program: installing into it, checking it, and driving it over RPC."""
