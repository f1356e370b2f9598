raise RuntimeError("liblsl is kept from starting outside a network namespace")
