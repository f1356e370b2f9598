"""How commands reach a running monitor: JSON over HTTP on a loopback port, with a token."""
