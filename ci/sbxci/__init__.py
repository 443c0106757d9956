"""The commands of ci/dev.py, and what they share. Importing needs only the standard library."""
