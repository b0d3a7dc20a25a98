"""A small convolutional network, written in Numba.

It is a U-Net (Ronneberger, Fischer and Brox, 2015) of residual blocks (He et al., 2016), each a
depthwise-separable convolution (Chollet, 2017). ``forward`` holds the weights and the forward pass.
"""
