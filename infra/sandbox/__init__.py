"""Running the model's code under the kernel's sandbox: Landlock on Linux, Seatbelt on macOS."""
