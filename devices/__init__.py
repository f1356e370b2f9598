"""Where events come from: stream types, ring buffers, clocks, live routes, the simulator and files."""
