"""`refusals audit`: grades what a caller receives with each refusal. It advises, so its guesses decide nothing.

`run.py` collects the replies and sorts the grades. `correction.py` finds what the right call does differently,
`reply_words.py` searches a reply for that, and `criteria.py` has one function for each criterion.
"""
