"""Makes a company with 90 days of history. The same seed gives the same names, texts and sums."""
