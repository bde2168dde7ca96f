"""Tables written as text, CSV, Markdown and LaTeX."""
