"""`vi-course mark`: the page in which people mark, settle reviews and override. Start at server.py.

server.py   who may ask, and for what
views.py    what the page shows at each address
queues.py   the order in which things come up
session.py  one marker's decisions, saved to their file
"""
