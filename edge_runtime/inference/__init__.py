"""Running one TFLite model on one back end, and the manifest that describes our models."""
