"""The report: one offline page, and the sentences that the terminal shares with it."""
