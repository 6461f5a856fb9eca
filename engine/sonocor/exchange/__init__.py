"""Getting studies in and out: batches, portable files, DICOM and spreadsheets."""
