"""The only code that touches notes: parsing, links, locking, atomic writes, ids, journal, watching."""
