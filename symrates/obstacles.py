"""The ways in which the engine stops short of a proof."""


class Obstacle(Exception):
    """No proof at this point of the parameter space. The message names the cause."""


class Undefined(Obstacle):
    """A formula has no real value here."""


class Rejected(Exception):
    """A certificate does not prove what its case says."""
