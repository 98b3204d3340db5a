"""Rewrites a SELECT so that each of its rows also says where it came from.

The rows stay the same, and gain hidden columns called carriers. A carrier holds either the key of
an input row, or the values by which to look up rows of an earlier step: a group, a partition, the
matches of a subquery. An aggregate collects its rows' carriers into arrays. Whatever aggregates, or
could come out differently a second time, becomes a temporary table before anything else reads it,
so that arrays never nest.
"""
