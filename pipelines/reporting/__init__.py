"""From a folder of labelled tweets to a page that people read, and to CSVs for a spreadsheet."""
