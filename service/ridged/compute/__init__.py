"""The mathematics: arrays in, frozen results out.

Symbols: X is n × p with row weights w. Z is X as one split's training rows impute, centre and
scale it, and "slopes" are coefficients on Z. Whatever varies with λ has a column per λ.
"""
