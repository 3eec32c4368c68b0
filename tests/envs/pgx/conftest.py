def pytest_ignore_collect(config):
    """These files import JAX, which the quick tests do without."""
    return config.option.markexpr == "not slow" or None
