"""Find the sequences in the user's inputs and pair them, and load the files that options name."""
