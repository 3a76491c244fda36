"""What any program needs: errors, files, logs, settings, digests, and parts by name."""
