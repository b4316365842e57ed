"""A model that keeps disagreement between raters apart from uncertainty about the item.

For item i and rater j, who is in the groups g(j) and has the profile q(j):

    logit P(toxic) = f(i) + e_i + sum over groups g of [b_g + h_g(i)] + c_q(j) + u_j

f is what the text predicts and e what it misses; b, c and u are random effects of groups, profiles and raters; and h is
how a group departs from f on a given text. It is fitted in stages, of which ``stats`` has the first,
second and fourth:

1. ``crossed_effects``: each training item's and each rater's effect, from the ratings alone.
2. ``mixed_model``: the raters' effects, split into b, c and u. ``rater_terms`` holds the result, and
   ``group_effects`` reports on the groups.
3. ``kernel`` and ``ridge``: a Gaussian process regression of the items' effects on their texts, which gives f and h.
   ``regression`` holds the result, and ``text_terms`` picks the regression that suits each text.
4. ``residuals``: e and its variance, from f's out-of-fold errors.
5. ``calibration``: the level and the spread of a new text's score, from the ratings as they are predicted out of fold.
6. ``model``: the width of the predicted share's distribution, and then gradient steps on e.

The right-hand side is a ``trait``. On a scale, it is the score of a cumulative logit. Classes have a trait each.
"""

from lsld_lightning.models.hierarchical.model import Hierarchical, HierarchicalOptions

__all__ = ["Hierarchical", "HierarchicalOptions"]
