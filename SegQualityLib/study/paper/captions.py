"""The figures that a study can have."""

CAPTIONS = {
    "distributions": "Each case's score (dots; in a large study, their range as a line), with the "
    "median and the quartiles (box). A missed or spurious structure has the worst value. An axis "
    "marked in powers of ten is logarithmic, except near 0.",
    "rank_stability": "The share of bootstrap samples of the cases in which each method takes each "
    "place, as the area of a dot.",
    "bland_altman": "Bland-Altman plot of the sizes of the structures that both sides have, with "
    "the bias (solid) and the 95% limits of agreement (dashed), whose values stand above. "
    "Each dot is one structure in one case.",
    "directional_bias": "How far each method reaches beyond the reference on each side, as the "
    "mean with its 95% interval. Negative is short of it. A filled dot is a systematic bias.",
    "against_raters": "The Williams index of each method (filled) and rater (open) against the "
    "other raters, with its 95% interval.",
}
"""By the name of each figure's files, and of the function that draws it."""
