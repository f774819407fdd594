"""Tables of numbers, as people, spreadsheets and loggers save them.

`read_table` gives a `Table` from a text file or a workbook. What its columns mean is the
caller's business. `read_text` decodes any small text file.
"""

from adapt.tables.files import MAX_BYTES, read_text
from adapt.tables.header import TIME_NAME
from adapt.tables.table import Table, read_table

__all__ = ["MAX_BYTES", "TIME_NAME", "Table", "read_table", "read_text"]
