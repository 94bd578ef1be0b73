review_above: 1000
at_most: 2500
