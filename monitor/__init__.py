"""The running product: profiles, the live loop, outputs and the command line."""
