"""Frozen networks behind one protocol, and the file that holds one. Only this folder knows their kinds."""
