"""Whoosh's files, read and written in bulk. All reach into Whoosh's internals is in this package.

Whoosh's own writer and matchers take one posting at a time, which is many times slower than handling a
term's whole list. What is written here is an ordinary Whoosh index; the tests compare it with Whoosh's
exhaustive search.
"""
