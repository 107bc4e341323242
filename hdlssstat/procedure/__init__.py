"""Steps, a method and adjusters as one procedure, and the resampling written against it."""
