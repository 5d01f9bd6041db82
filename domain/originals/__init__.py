"""Which of the model's edits a pass could depend on. Paths are relative to the session's folder."""
