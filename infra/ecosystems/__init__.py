"""What takes the disk or a process to know of an ecosystem: its probes, environments and installed packages."""
