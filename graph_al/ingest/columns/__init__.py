"""Turn node tables and feature files into ids, labels, splits and blocks of features.

Every step from a column to a block is a fitted encoder, which gives the same features on new rows.
"""
