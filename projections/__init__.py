"""Pure folds over the journal's records."""
