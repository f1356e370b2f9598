"""The three papers' experiments. Each is described by a recipe file, and run by the module of its paper."""
