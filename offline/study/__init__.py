"""From recorded sessions to a report, tables and BIDS."""
