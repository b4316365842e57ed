"""A bench of study designs: ratings whose truth is known, dealt out as real teams deal them.

``simulator`` makes a study, ``real`` cuts one from a public set, and ``catalogue`` lists the designs. Each ``*_claims``
module runs one command on a study and scores what it claims. ``python -m benchmarks.designs`` runs them all.
"""
