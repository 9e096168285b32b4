"""Averages faces into the prototypes for age progression: `python -m training.prototypes --help`."""
