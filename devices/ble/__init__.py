"""Devices that are reached over Bluetooth Low Energy."""
