"""Tables for tests, as blocks and as a file."""

from answering.tables.table import Origin, Part
from core.documents import Block, Kind
from core.tables import table_outlines

ORDERS = """order,placed,customer,region,quantity,amount
A1,2023-01-15,Acme,North,2,$100.50
A2,2023-03-02,Birch,South,5,"$1,200"
A3,2023-03-20,Acme,North,1,$700
A4,2024-03-09,Corvid,South,3,pending
A5,2024-07-30,Acme,South,4,$600
A6,2024-12-31,Birch,North,9,($50)
Total,,,,24,"$2,550.50"
"""


def table_of(header, *rows):
    blocks = [Block(Kind.COLUMNS, header), *(Block(Kind.ROW, row) for row in rows)]
    return Part(Origin(None, *table_outlines(blocks), ""), blocks)


def stock(count=300):
    rows = (f"P-{number},{'Oslo' if number % 2 else 'Lyon'},{number * 3}\n" for number in range(1, count + 1))
    return "part,warehouse,quantity\n" + "".join(rows)
