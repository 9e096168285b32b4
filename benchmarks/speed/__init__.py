"""How long things take, and how much memory: from one network to a whole library."""
