"""How often kinlens is right: about faces, ages, relatives and whole albums."""
