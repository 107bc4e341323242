"""Cases of the classifiers, and of the steps that prepare their input."""
