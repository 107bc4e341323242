"""The classifiers, one to a module: functions from a sample to a frozen rule."""
