"""Small networks of well-known architectures, exported from PyTorch and streamed."""
