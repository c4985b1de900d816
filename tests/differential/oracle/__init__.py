"""Holds ordinary statements against what they mean in exact integers and wide floats.

It shares nothing with the evaluator, and gives no operation a type.
"""
