"""Evaluating expressions in seeded worlds: random values for everything that they leave open.

A step of a derivation holds if its two sides agree in every world where both can be computed.
"""
