"""For those who build on a device: timing each stage there, and the bundle of models for apps in other languages."""
