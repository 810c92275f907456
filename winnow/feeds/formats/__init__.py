"""CSV files, workbooks and Parquet files, as a header and rows of text."""
