"""Reading lines; normalising, tokenising, truecasing and segmenting them, and back."""
