"""Reading mathematics, in LaTeX or typed plainly, into trees. No text is ever run as Python."""
