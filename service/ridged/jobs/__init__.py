"""Worker processes: body bytes in, answer bytes out."""
