"""The runs on Dask, each in the file that bears its public function's name.

The public function has checked the arguments and made the plan. A run maps the method's own tile
kernels over the chunks, and joins what they find across the seams.
"""
