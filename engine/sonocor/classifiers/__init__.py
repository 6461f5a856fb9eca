"""Estimators, model files and their cards."""
