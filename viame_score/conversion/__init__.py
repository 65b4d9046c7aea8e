"""`convert`: rewrite annotations in another format, and say what that format cannot hold."""
