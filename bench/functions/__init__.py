"""One natural call of each public function, timed beside NumPy or SciPy.

Each other module here is a family. It has `CALLS`, whose keys are dotted names such as
"linalg.solve". A call gets the library, `numpy` or `kiln`, and its `Inputs`. A word may follow the
name, after a space, to tell two calls of one function apart.

A family may also have `UNCOMPARED`: the keys whose values rightly differ between the libraries, as
random numbers do. Only their shapes and types are compared.
"""
