"""Devices whose programs publish them on the Lab Streaming Layer."""
