"""Finding a shader's parameters from a picture. Nothing here knows a shader by name."""
