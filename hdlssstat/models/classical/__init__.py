"""What LDA, QDA and the distance rule share: options, tables and summaries."""
