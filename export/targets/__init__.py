"""One module for each target. `export.targets.table` says what each must provide."""
