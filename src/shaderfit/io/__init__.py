"""Images, text files and safe writes."""
