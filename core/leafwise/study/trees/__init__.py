"""C4.5, and the rules that its trees give."""
