"""A package, so that it comes before the `tests` that Pgx's wheel installs."""
