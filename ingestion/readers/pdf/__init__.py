"""PDF files. liteparse gives pieces of text with their boxes, and this package finds their structure.

Its own layout blocks are not used: they merge the rows of shaded tables and drop lines.
"""

from ingestion.readers.pdf.reader import read

__all__ = ["read"]
