"""What a study is: its settings, where they are read from, and which of them its name is bound to."""
