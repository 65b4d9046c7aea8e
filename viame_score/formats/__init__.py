"""Readers and writers of the user's files. Nothing outside this folder parses one.

A format of boxes is a module here with `recognises(document)` and `read(document)`, and a row in
`core.formats.FORMATS`. One that can be written also has `write(annotations)` and `HOLDS`.
"""
