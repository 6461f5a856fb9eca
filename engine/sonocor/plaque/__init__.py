"""Grey-scale measures of an outlined plaque."""
