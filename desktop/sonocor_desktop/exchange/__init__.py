"""The dialogs that get studies in and out: batches, study files, spreadsheets and the PACS."""
