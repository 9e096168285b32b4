"""The face detectors behind their one interface, and the mesh that refines their landmarks."""
