"""Signal and image transforms: arrays in, arrays out."""
