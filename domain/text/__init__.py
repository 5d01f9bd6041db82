"""What dogged says, to the user and to the model."""
