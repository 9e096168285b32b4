"""Making a face older or younger, by the differences between average faces: of shape, of colour and of texture."""
