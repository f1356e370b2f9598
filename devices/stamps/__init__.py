"""From the stamps that a live sender gives its samples to times on the monitor's clock."""
