"""Sources of expected values. None of them calls the code that it is compared with."""
