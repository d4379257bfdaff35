"""The multinomial family: the binomial family's methods, on the loss for any number of classes."""

from ridged.compute.logistic import Logistic
from ridged.compute.multinomial.objective import SeveralClasses


class Multinomial(Logistic):
    kind = SeveralClasses
