"""Reading files: from a photo or a video to upright pixels, a date and named regions."""
