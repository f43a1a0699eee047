"""Keeping an installation healthy: upgrades, backups, checks, logs, metrics and hosts."""
