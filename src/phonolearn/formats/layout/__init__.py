"""The first step in reading any table: settling its layout, the role of every row and column.

`draft` has the mechanism, `headings` and `evidence` what it goes by, and each other module the
rules for one kind of table. Whatever then reads the table by its `Layout` guesses nothing.
"""
